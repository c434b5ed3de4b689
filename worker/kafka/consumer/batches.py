"""Cut fetched records into micro-batches, and keep count of what may be committed."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiokafka import ConsumerRecord, TopicPartition

Offsets = dict[TopicPartition, int]

# What is fetched for one batch. The record that passes this ends it.
MOST_BYTES = 256 * 1024


class Tenure:
    """One worker's hold on its partitions, from one rebalance to the next.

    A tenure reads on from the committed offsets, and hands out a batch only after the one before
    was acknowledged. So everything below an offset in `finished` has been delivered.
    """

    def __init__(self, number: int, busy: asyncio.Lock) -> None:
        self.number = number
        self.busy = busy
        self.waiting: list[ConsumerRecord] = []
        self.finished: Offsets = {}
        self.committed: Offsets = {}

    def next_batch(self) -> "Batch":
        records, self.waiting = self.waiting, []
        return Batch(records, self)

    def uncommitted(self) -> Offsets:
        return dict(self.finished.items() - self.committed.items())


class Batch:
    def __init__(self, records: list[ConsumerRecord], tenure: Tenure) -> None:
        self.records = records
        self.acknowledged = asyncio.Event()
        self._tenure = tenure

    def keep_first(self, count: int) -> None:
        """The other records become the next batch."""
        self.records, self._tenure.waiting = self.records[:count], self.records[count:]

    @asynccontextmanager
    async def acknowledged_on_success(self) -> AsyncIterator[None]:
        """A rebalance or a shutdown waits for this block, and then commits."""
        async with self._tenure.busy:
            yield
            last = {(record.topic, record.partition): record.offset for record in self.records}
            self._tenure.finished.update({TopicPartition(*tp): o + 1 for tp, o in last.items()})
            self.acknowledged.set()
