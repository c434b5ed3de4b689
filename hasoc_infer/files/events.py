"""Files of JSON events, read by the parser that the worker uses."""

from collections.abc import Iterable, Iterator
from typing import Any

from hasoc_infer.errors import BadRecordError, HasocError
from hasoc_infer.files.columns import column_key, find_column, named_column
from hasoc_infer.files.rows import FileOptions, Refusal, Row
from hasoc_infer.files.text import check_decoded
from hasoc_infer.posts import Event, Post, parse_json, post_of

_ROLES = ("text", "id", "lang")


def json_lines_rows(lines: Iterable[str], options: FileOptions) -> Iterator[Row | Refusal]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                event = parse_json(check_decoded(line, options).lstrip("\ufeff"))
            except BadRecordError as error:
                yield Refusal(f"row {number}", error)
            else:
                yield from _rows(f"row {number}", event, options)


def json_document_rows(lines: Iterable[str], options: FileOptions) -> Iterator[Row | Refusal]:
    document = parse_json("".join(lines))
    for number, item in enumerate(document if isinstance(document, list) else [document], 1):
        event = {"text": item} if isinstance(item, str) else item
        yield from _rows(f"item {number}", event, options)


def _rows(place: str, event: Any, options: FileOptions) -> Iterator[Row | Refusal]:
    is_page = (
        isinstance(event, dict) and isinstance(event.get("data"), list) and "text" not in event
    )
    for one in [event | {"data": tweet} for tweet in event["data"]] if is_page else [event]:
        fields = {column_key(k): v for k, v in one.items()} if isinstance(one, dict) else {}
        try:
            if post := _post(one, fields, options):
                yield Row(place, post, fields)
        except BadRecordError as error:
            yield Refusal(place, error)


def _post(event: object, fields: Event, options: FileOptions) -> Post | None:
    """An event's own shape comes first; a table's column names fill in what that lacks."""

    def field(role: str, from_event: str | None = None) -> object:
        named = named_column(role, options)
        if from_event is not None and not named:
            return from_event
        try:
            key = find_column(role, list(fields), options)
        except HasocError as error:
            raise BadRecordError("ambiguous", f"In this record {error}") from None
        return fields[key] if key else None

    try:
        post = None if options.text_column else post_of(event)
    except BadRecordError as error:
        if error.reason != "missing_text":
            raise
    else:
        if post:
            return Post.checked(field("id", post.id), post.text, field("lang", post.lang))
        if not options.text_column:
            return None
    if field("text") is None:
        raise BadRecordError("missing_text", "It has no text field; name one with --text-column.")
    return Post.checked(field("id"), field("text"), field("lang"))
