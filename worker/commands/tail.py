"""`hasoc tail`."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

import click
from aiokafka import ConsumerRecord
from pydantic import ValidationError

from worker.commands import output
from worker.commands.common import errors, run, with_settings
from worker.connection import Cluster
from worker.events import LabelledEvent
from worker.outcomes import source_of
from worker.settings import KafkaSettings


@click.command()
@click.option(
    "--last", type=click.IntRange(0), default=10, show_default=True,
    help="Start this many records before the end of each partition.",
)  # fmt: skip
@click.option("--from-beginning", is_flag=True, help="Start at the oldest event instead.")
@click.option("-n", "--count", type=click.IntRange(1), help="Stop after this many events.")
@with_settings(kafka=KafkaSettings)
def tail(last: int, from_beginning: bool, count: int | None, kafka: KafkaSettings) -> None:
    """Follow the labelled topic."""
    with suppress(KeyboardInterrupt):
        run(_follow(Cluster(kafka), sys.maxsize if from_beginning else last, count or sys.maxsize))


async def _follow(cluster: Cluster, last: int, count: int) -> None:
    async with cluster.reader(cluster.settings.labelled_topic) as consumer:
        partitions = list(consumer.assignment())
        starts = await consumer.beginning_offsets(partitions)
        for partition, end in (await consumer.end_offsets(partitions)).items():
            consumer.seek(partition, max(starts[partition], end - last))
        write = output.standard_output()
        while count:
            fetched = await consumer.getmany(timeout_ms=1000, max_records=min(count, 1000))
            events = list(events_in(fetched.values()))
            write(events)
            count -= len(events)


def events_in(partitions: Iterable[list[ConsumerRecord]]) -> Iterator[LabelledEvent]:
    for record in (record for records in partitions for record in records if record.value):
        try:
            yield LabelledEvent.model_validate_json(record.value)
        except ValidationError:
            errors.print(f"{source_of(record)} is not a labelled event.")
