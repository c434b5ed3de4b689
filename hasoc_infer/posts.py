"""Read a post out of a JSON event, in the shapes that producers really send."""

import json
from dataclasses import dataclass
from decimal import Decimal
from typing import Any
from xml.sax.saxutils import unescape

from hasoc_infer.errors import BadRecordError
from hasoc_infer.preprocess import mend_surrogates

MAX_CHARACTERS = 50_000

Event = dict[str, Any]

_TWITTER_NOTICES = frozenset(
    {
        "delete",
        "limit",
        "scrub_geo",
        "status_withheld",
        "user_withheld",
        "disconnect",
        "warning",
        "friends",
        "friends_str",
        "errors",
    }
)
_NOTICE_COMPANIONS = {"timestamp_ms", "for_user_id"}
_TWITTER_FIELDS = ("id_str", "retweeted_status", "extended_tweet", "full_text")
_BLUESKY_POST = "app.bsky.feed.post"
# Decimal keeps every digit of an integer of any size, and tells it apart from a string.
_decode = json.JSONDecoder(parse_int=Decimal).decode


@dataclass(frozen=True, slots=True)
class Post:
    id: str | None
    text: str
    lang: str | None

    @classmethod
    def checked(cls, post_id: object, text: object, lang: object) -> "Post":
        if text is None:
            raise BadRecordError("missing_text", "The record has no text field.")
        if not isinstance(text, str):
            raise BadRecordError("wrong_type", "The text is not a string.")
        if not isinstance(post_id, str | Decimal | None):
            raise BadRecordError("wrong_type", "The id is neither a string nor an integer.")
        if not isinstance(lang, str | None):
            raise BadRecordError("wrong_type", "The lang is not a string.")
        return cls(
            None if post_id is None else mend_surrogates(str(post_id)) or None,
            mend_surrogates(check_length(text)),
            lang and mend_surrogates(lang),
        )


def check_length(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        detail = f"The text has {len(text):,} characters; the limit is {MAX_CHARACTERS:,}."
        raise BadRecordError("too_long", detail)
    return text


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
    if any(event.get(field) is not None for field in _TWITTER_FIELDS):
        return _twitter_v1(event)
    if "note_tweet" in event or "edit_history_tweet_ids" in event:
        return _twitter_v2({"data": event})
    if "text" in event:
        return Post.checked(event.get("id"), event["text"], event.get("lang"))
    if "Text" in event:
        return Post.checked(event.get("Id"), _unescaped(event["Text"]), event.get("Lang"))
    if "data" in event:
        return _twitter_v2(event)
    if "did" in event and "kind" in event:
        return _jetstream(event)
    if _is_twitter_notice(event):
        return None
    return Post.checked(None, None, None)


def _without_connect_envelope(event: object) -> object:
    if not isinstance(event, dict) or "text" in event or not {"schema", "payload"} <= event.keys():
        return event
    payload = event["payload"]
    return parse_json(payload) if isinstance(payload, str) else payload


def _twitter_v1(tweet: Event) -> Post:
    original = _child(tweet, "retweeted_status") or tweet
    extended = _child(original, "extended_tweet")
    text = _first(extended.get("full_text"), original.get("full_text"), original.get("text"))
    lang = _first(original.get("lang"), tweet.get("lang"))
    return Post.checked(_first(tweet.get("id_str"), tweet.get("id")), _unescaped(text), lang)


def _twitter_v2(event: Event) -> Post:
    if isinstance(event["data"], list):
        raise BadRecordError("wrong_type", "data holds a page of posts; send one post a record.")
    tweet = _child(event, "data")
    references = _children(tweet, "referenced_tweets")
    retweeted = next((ref.get("id") for ref in references if ref.get("type") == "retweeted"), None)
    included = _children(_child(event, "includes"), "tweets") if retweeted else []
    original = next((other for other in included if other.get("id") == retweeted), tweet)
    text = _first(_child(original, "note_tweet").get("text"), original.get("text"))
    lang = _first(original.get("lang"), tweet.get("lang"))
    return Post.checked(tweet.get("id"), _unescaped(text), lang)


def _jetstream(event: Event) -> Post | None:
    if event["kind"] in ("identity", "account"):
        return None
    commit = _child(event, "commit")
    if commit.get("operation") == "delete" or commit.get("collection") not in (None, _BLUESKY_POST):
        return None
    record = _child(commit, "record")
    langs = record.get("langs")
    lang = langs[0] if isinstance(langs, list) and langs else None
    path = (event["did"], commit.get("collection"), commit.get("rkey"))
    uri = "at://" + "/".join(map(str, path)) if all(isinstance(p, str) for p in path) else None
    return Post.checked(uri, record.get("text"), lang)


def _is_twitter_notice(event: Event) -> bool:
    # Strict about the shape, because a record that is skipped by mistake is lost.
    kinds = event.keys() - _NOTICE_COMPANIONS
    if len(kinds) == 1 and kinds <= _TWITTER_NOTICES:
        return isinstance(event[kinds.pop()], dict | list)
    return {"event", "source", "target"} <= event.keys() and isinstance(event["source"], dict)


def _child(event: Event, name: str) -> Event:
    child = event.get(name)
    return child if isinstance(child, dict) else {}


def _children(event: Event, name: str) -> list[Event]:
    children = event.get(name)
    return [c for c in children if isinstance(c, dict)] if isinstance(children, list) else []


def _first(*values: object) -> object:
    return next((value for value in values if value is not None), None)


def _unescaped(text: object) -> object:
    """Twitter escapes &, < and > in what the author wrote."""
    return unescape(text) if isinstance(text, str) else text
