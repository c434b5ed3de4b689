"""Send dead letters to the raw topic again, each once.

Each reason has a cursor, stored as the offsets of the group `<group>.replay.<reason>`. A cursor
moves in the transaction that sends the records, so an interrupted replay repeats nothing.
"""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Collection
from contextlib import AsyncExitStack
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, ConsumerRecord, TopicPartition

from hasoc_infer import HasocError
from worker.batches import Offsets
from worker.connection import Cluster
from worker.group_status import admin_client, committed_offsets
from worker.outcomes import DETAIL, REASON, SOURCE, TRUNCATED, source_of, without_notes

_PATIENCE_S = 30


@dataclass
class Tally:
    example: str
    cursor: Offsets
    sent: int = 0
    sent_before: int = 0
    cut: int = 0
    """Cut to fit the dead-letter topic, so no longer the record that it was."""


async def replay_dead_letters(
    cluster: Cluster, reasons: Collection[str], dry_run: bool
) -> dict[str, Tally]:
    kafka, tallies = cluster.settings, dict[str, Tally]()
    prefix = f"{kafka.group}.replay"
    await cluster.check([kafka.raw_topic])
    async with AsyncExitStack() as stack:
        consumer = await stack.enter_async_context(cluster.reader(kafka.dlq_topic))
        admin = await stack.enter_async_context(admin_client(cluster))
        # Started before any cursor is read: that fences off a replay that is still running.
        producer = None if dry_run else await _start_producer(cluster, prefix, stack)
        seen: set[tuple[str, int]] = set()
        async for letters in _present_letters(consumer):
            to_send: list[ConsumerRecord] = []
            cursors: dict[str, Offsets] = defaultdict(dict)
            for letter in letters:
                notes = {k: (v or b"").decode(errors="replace") for k, v in letter.headers}
                reason = notes.get(REASON, "unknown")
                # A worker's restart can dead-letter one record twice.
                identity = (notes.get(SOURCE, str(source_of(letter))), hash(letter.value))
                if identity in seen or (reasons and reason not in reasons):
                    continue
                seen.add(identity)
                if reason not in tallies:
                    cursor = await committed_offsets(admin, f"{prefix}.{reason}")
                    tallies[reason] = Tally(notes.get(DETAIL, ""), cursor)
                tally, partition = tallies[reason], TopicPartition(letter.topic, letter.partition)
                if TRUNCATED in notes:
                    tally.cut += 1
                elif letter.offset < tally.cursor.get(partition, 0):
                    tally.sent_before += 1
                else:
                    tally.sent += 1
                    to_send.append(letter)
                    cursors[f"{prefix}.{reason}"][partition] = letter.offset + 1
            if producer and to_send:
                await _send(producer, kafka.raw_topic, to_send, cursors)
    return tallies


async def _start_producer(cluster: Cluster, name: str, stack: AsyncExitStack) -> AIOKafkaProducer:
    producer = cluster.producer(transactional_id=name)
    try:
        await asyncio.wait_for(producer.start(), _PATIENCE_S)
    except TimeoutError:
        await producer.client.close()
        raise HasocError(
            "The brokers do not start a transaction; with fewer than three of them, lower "
            "transaction.state.log.replication.factor and transaction.state.log.min.isr."
        ) from None
    stack.push_async_callback(producer.stop)
    return producer


async def _present_letters(consumer: AIOKafkaConsumer) -> AsyncIterator[list[ConsumerRecord]]:
    """Up to the present end only: a replayed record that fails again comes back behind it."""
    ends = await consumer.end_offsets(list(consumer.assignment()))
    while unread := [tp for tp, end in ends.items() if await consumer.position(tp) < end]:
        fetched = await consumer.getmany(*unread, timeout_ms=500, max_records=1000)
        yield [r for tp, records in fetched.items() for r in records if r.offset < ends[tp]]


async def _send(
    producer: AIOKafkaProducer,
    topic: str,
    letters: list[ConsumerRecord],
    cursors: dict[str, Offsets],
) -> None:
    async with producer.transaction():
        receipts = [
            await producer.send(topic, r.value or b"", r.key, headers=without_notes(r.headers))
            for r in letters
        ]
        await asyncio.gather(*receipts)
        for group, offsets in cursors.items():
            await producer.send_offsets_to_transaction(offsets, group)
