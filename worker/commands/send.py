"""`hasoc send`."""

import asyncio
from collections import deque
from collections.abc import Iterable
from pathlib import Path

import click

from hasoc_infer.commands import with_file_options
from hasoc_infer.files import FileOptions
from hasoc_infer.posts import Post
from worker.commands.common import FILE, PostSource, errors, run, with_settings
from worker.kafka.clients import send_post
from worker.kafka.connection import Cluster
from worker.settings import KafkaSettings

_MOST_UNCONFIRMED = 5000


@click.command()
@click.argument("file", type=FILE)
@with_file_options
@with_settings(kafka=KafkaSettings)
def send(file: Path, file_options: FileOptions, kafka: KafkaSettings) -> None:
    """Publish FILE to the raw topic, keyed by id. Exits with 1 if a row was refused."""
    source = PostSource(file, file_options)
    count = run(_send_all(Cluster(kafka), source.posts(show_progress=True)))
    errors.print(f"Sent {count:,} to {kafka.raw_topic}.")
    source.exit_if_any_refused()


async def _send_all(cluster: Cluster, posts: Iterable[Post]) -> int:
    topic, count = cluster.settings.raw_topic, 0
    await cluster.check([topic])
    receipts: deque[asyncio.Future[object]] = deque()
    async with cluster.producer() as producer:
        for post in posts:
            receipts.append(await send_post(producer, topic, post))
            count += 1
            if len(receipts) > _MOST_UNCONFIRMED:
                await receipts.popleft()
        await asyncio.gather(*receipts)
    return count
