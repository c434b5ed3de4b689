"""`hasoc tail`."""

import sys
from contextlib import suppress

import click

from worker.commands import output
from worker.commands.common import errors, run, with_settings
from worker.kafka.clients import events_in
from worker.kafka.connection import Cluster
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
            events = list(events_in(fetched.values(), errors.print))
            write(events)
            count -= len(events)
