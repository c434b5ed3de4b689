"""A producer's and a consumer's side of the topics, for `send`, `tail` and the demo."""

import asyncio
import json
from collections.abc import Callable, Iterable, Iterator

from aiokafka import AIOKafkaProducer, ConsumerRecord
from pydantic import ValidationError

from hasoc_infer.posts import Post, bluesky
from worker.events import LabelledEvent, RawEvent
from worker.outcomes import source_of


def encoded(post: Post) -> bytes:
    """The plain shape has no place for Bluesky's facets, without which a score would differ."""
    if post.unscored:
        return json.dumps(bluesky.record_of(post), ensure_ascii=False).encode()
    return RawEvent.encode(post)


async def send_post(producer: AIOKafkaProducer, topic: str, post: Post) -> asyncio.Future[object]:
    receipt: asyncio.Future[object] = await producer.send(
        topic, encoded(post), str(post.id).encode()
    )
    return receipt


def events_in(
    partitions: Iterable[list[ConsumerRecord]], warn: Callable[[str], None]
) -> Iterator[LabelledEvent]:
    for record in (record for records in partitions for record in records if record.value):
        try:
            yield LabelledEvent.model_validate_json(record.value)
        except ValidationError:
            warn(f"{source_of(record)} is not a labelled event.")
