"""Parse an event, and hand it to the platform whose shape it has."""

import json
from decimal import Decimal
from typing import Any, Protocol

from hasoc_infer.errors import BadRecordError
from hasoc_infer.posts import bluesky, mastodon, reddit, twitter
from hasoc_infer.posts.post import Post
from hasoc_infer.posts.values import Event


class Platform(Protocol):
    def owns(self, event: Event) -> bool:
        """Whether the event has one of this platform's shapes."""

    def read(self, event: Event) -> Post | None:
        """The event's post, or None for a stream notice."""


# Reddit comes before Twitter, since both wrap a post in `data`.
_PLATFORMS: tuple[Platform, ...] = (reddit, twitter, bluesky, mastodon)
# Decimal keeps every digit of an integer of any size, and tells it apart from a string.
_decode = json.JSONDecoder(parse_int=Decimal).decode


def parse_post(value: bytes) -> Post | None:
    """The post in a record's bytes, or None for a stream notice."""
    if not value.strip():
        return None
    if value[0] == 0 and len(value) > 5:
        raise BadRecordError(
            "schema_registry", "The record has Schema Registry's binary framing; send plain JSON."
        )
    try:
        text = value.decode("utf-8-sig", "surrogatepass")
    except UnicodeDecodeError as error:
        raise BadRecordError("invalid_utf8", f"Byte {error.start} is not UTF-8.") from None
    return post_of(parse_json(text))


def parse_json(text: str) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text.strip() else ""
        detail = f"Not JSON: {error.msg} ({line}column {error.colno})."
        raise BadRecordError("invalid_json", detail) from None
    except RecursionError:
        raise BadRecordError("invalid_json", "The JSON is nested too deeply.") from None


def post_of(event: object) -> Post | None:
    """The post in a parsed event, or None for a stream notice."""
    event = _without_connect_envelope(event)
    if not isinstance(event, dict):
        raise BadRecordError("wrong_type", "The record is not a JSON object.")
    if platform := platform_of(event):
        return platform.read(event)
    return Post.checked(event.get("id"), event.get("text"), event.get("lang"))


def platform_of(event: Event) -> Platform | None:
    return next((platform for platform in _PLATFORMS if platform.owns(event)), None)


def _without_connect_envelope(event: object) -> object:
    if not isinstance(event, dict) or "text" in event or not {"schema", "payload"} <= event.keys():
        return event
    payload = event["payload"]
    return parse_json(payload) if isinstance(payload, str) else payload
