"""Publish outcomes in order, and return only when the broker has accepted every one."""

import asyncio
from collections.abc import Sequence
from itertools import groupby

from aiokafka.errors import KafkaError, KafkaTimeoutError, MessageSizeTooLargeError

from hasoc_infer import BadRecordError, HasocError
from worker.connection import Cluster
from worker.outcomes import Outcome

BATCH_BYTES = 16 * 1024


class Delivery:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._producer = cluster.producer(max_batch_size=BATCH_BYTES)

    async def start(self) -> None:
        await self._producer.start()

    async def stop(self) -> None:
        await self._producer.stop()

    async def publish(self, outcomes: Sequence[Outcome]) -> list[Outcome]:
        """The outcomes as they were delivered: one that was too large has changed."""
        delivered: list[Outcome] = []
        # The broker refuses a whole batch for one large record, so those travel alone.
        for is_large, run in groupby(outcomes, lambda outcome: outcome.size > BATCH_BYTES):
            if is_large:
                delivered += [await self._publish_large(outcome) for outcome in run]
            else:
                delivered += await self._publish_all(list(run))
        return delivered

    async def _publish_large(self, outcome: Outcome) -> Outcome:
        while outcome.size > BATCH_BYTES:
            try:
                return (await self._publish_all([outcome]))[0]
            except HasocError as error:
                if not isinstance(error.__cause__, MessageSizeTooLargeError):
                    raise
            # A refusal leaves a gap in the idempotent producer's sequence numbers.
            await self.stop()
            self._producer = self._cluster.producer(max_batch_size=BATCH_BYTES)
            await self.start()
            outcome = outcome.halved() if outcome.error else self._too_large(outcome)
        return (await self._publish_all([outcome]))[0]

    def _too_large(self, outcome: Outcome) -> Outcome:
        detail = f"Its event of {outcome.size:,} bytes is too large for {self._topic(outcome)}."
        return Outcome.dead_letter(outcome.record, BadRecordError("too_large", detail))

    async def _publish_all(self, outcomes: list[Outcome]) -> list[Outcome]:
        sent = [outcome for outcome in outcomes if outcome.kind != "skipped"]
        receipts = [await self._enqueue(outcome) for outcome in sent]
        results = await asyncio.gather(*receipts, return_exceptions=True)
        for outcome, result in zip(sent, results, strict=True):
            if isinstance(result, BaseException):
                raise self._refusal(outcome, result) from result
        return outcomes

    async def _enqueue(self, outcome: Outcome) -> asyncio.Future[object]:
        while True:
            try:
                receipt: asyncio.Future[object] = await self._producer.send(
                    self._topic(outcome), outcome.value, outcome.key, headers=list(outcome.headers)
                )
            except KafkaTimeoutError:
                continue  # The buffer is full while the broker is away; nothing was enqueued.
            except KafkaError as error:
                raise self._refusal(outcome, error) from error
            return receipt

    def _refusal(self, outcome: Outcome, error: BaseException) -> HasocError:
        return HasocError(
            f"The broker did not accept a write to {self._topic(outcome)} "
            f"({type(error).__name__}); the batch stays uncommitted."
        )

    def _topic(self, outcome: Outcome) -> str:
        settings = self._cluster.settings
        return settings.dlq_topic if outcome.error else settings.labelled_topic
