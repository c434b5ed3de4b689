"""How a group of workers is doing, as the brokers see it."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.coordinator.protocol import ConsumerProtocolMemberAssignment
from aiokafka.errors import GroupCoordinatorNotAvailableError, for_code

from worker.batches import Offsets
from worker.connection import Cluster


@dataclass(frozen=True)
class PartitionStatus:
    partition: int
    committed: int
    end: int
    lag: int
    member: str | None


@dataclass(frozen=True)
class GroupStatus:
    state: str
    members: list[str]
    partitions: list[PartitionStatus]
    dead_letters: int
    lag: int
    arriving_per_s: float
    labelled_per_s: float
    catch_up_s: float | None
    """None if the lag is not shrinking."""


@asynccontextmanager
async def admin_client(cluster: Cluster) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**cluster.client_options)
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()


async def committed_offsets(admin: AIOKafkaAdminClient, group: str) -> Offsets:
    # A new cluster makes its offsets topic when the first group asks for it.
    for _ in range(50):
        try:
            await admin.find_coordinator(group)
            break
        except GroupCoordinatorNotAvailableError:
            await asyncio.sleep(0.2)
    return {tp: c.offset for tp, c in (await admin.list_consumer_group_offsets(group)).items()}


async def read_status(cluster: Cluster, watch_s: float) -> GroupStatus:
    kafka = cluster.settings
    topics = await cluster.check([kafka.raw_topic, kafka.dlq_topic])
    raw, dlq = topics[kafka.raw_topic], topics[kafka.dlq_topic]
    async with admin_client(cluster) as admin, cluster.consumer() as consumer:

        async def sample() -> tuple[Offsets, Offsets]:
            committed = await committed_offsets(admin, kafka.group)
            starts = await consumer.beginning_offsets(raw)
            done = {tp: max(starts[tp], committed.get(tp, 0)) for tp in raw}
            return done, await consumer.end_offsets(raw)

        done, ends = first_done, first_ends = await sample()
        started = time.monotonic()
        state, members = await _members(admin, kafka.group)
        if members and done != ends:
            await asyncio.sleep(watch_s)
            done, ends = await sample()
        seconds = time.monotonic() - started
        dead_letters = _total(await consumer.end_offsets(dlq))
        dead_letters -= _total(await consumer.beginning_offsets(dlq))
    owners = {tp: member for member, own in members.items() for tp in own}
    rows = [
        PartitionStatus(
            tp.partition, done[tp], ends[tp], max(0, ends[tp] - done[tp]), owners.get(tp)
        )
        for tp in raw
    ]
    lag = sum(row.lag for row in rows)
    arriving = (_total(ends) - _total(first_ends)) / seconds
    labelled = (_total(done) - _total(first_done)) / seconds
    catch_up_s = lag / (labelled - arriving) if labelled > arriving else None if lag else 0.0
    return GroupStatus(
        state, list(members), rows, dead_letters, lag, arriving, labelled, catch_up_s
    )


async def _members(
    admin: AIOKafkaAdminClient, group: str
) -> tuple[str, dict[str, list[TopicPartition]]]:
    (response,) = await admin.describe_consumer_groups([group])
    error_code, _, state, _, _, members, *_ = response.groups[0]
    if error_code:
        raise for_code(error_code)(group)
    decode = ConsumerProtocolMemberAssignment.decode
    return state, {
        f"{host.lstrip('/')} {member_id[-8:]}": decode(assigned).partitions() if assigned else []
        for member_id, *_, host, _, assigned in members
    }


def _total(offsets: Offsets) -> int:
    return sum(offsets.values())
