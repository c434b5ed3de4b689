"""Rows from one JSON record: by its own shape, by known field names, or by the options' paths."""

import shlex
from collections.abc import Iterable, Iterator
from contextlib import suppress

from hasoc_infer.errors import BadRecordError, HasocError
from hasoc_infer.files.nested import likeliest_path
from hasoc_infer.files.rows import FileOptions, Refusal, Row
from hasoc_infer.files.tables.columns import ROLES, column_key, find_column, named_column
from hasoc_infer.posts import Event, FieldPath, Post, mastodon, post_of, twitter


class RecordReader:
    """With `--text-column messages[].content`, each item of `messages` is a post, and the
    names and paths of its fields start at that item."""

    def __init__(self, options: FileOptions) -> None:
        array, brackets, _ = (options.text_column or "").rpartition("[]")
        self._array = FieldPath(array + brackets) if brackets else None
        text, post_id, lang = (_after(array + brackets, named_column(r, options)) for r in ROLES)
        self._options = FileOptions(text_column=text, id_column=post_id, lang_column=lang)
        self._paths: dict[str, FieldPath] = {}
        for role in ROLES:
            # A field's name need not be a path: `Tweet Text`.
            with suppress(HasocError):
                self._paths[role] = FieldPath(named_column(role, self._options) or "")

    def rows(self, place: str, record: object) -> Iterator[Row | Refusal]:
        try:
            events = self._events(place, record)
        except BadRecordError as error:
            yield Refusal(place, error)
            return
        for where, event in events:
            fields = _by_key(event)
            try:
                if post := self._post(event, fields):
                    yield Row(where, post, fields)
            except BadRecordError as error:
                yield Refusal(where, error)

    def _events(self, place: str, record: object) -> Iterable[tuple[str, object]]:
        if self._array:
            items = self._array.find(record)
            if not isinstance(items, list):
                raise BadRecordError("missing_text", f"It has no array {self._array}.")
            return ((f"{place}, post {n}", as_event(item)) for n, item in enumerate(items, 1))
        if isinstance(record, dict) and twitter.is_page(record):
            return ((place, tweet) for tweet in twitter.tweets_of_page(record))
        return [(place, record)]

    def _post(self, event: object, fields: Event) -> Post | None:
        """An event's own shape comes first; a table's column names fill in what that lacks."""

        def field(role: str, from_shape: str | None = None) -> object:
            if from_shape is not None and not named_column(role, self._options):
                return from_shape
            return self._field(role, event, fields)

        shaped = self._shaped(event, field("text")) if self._options.text_column else event
        try:
            post = post_of(shaped)
        except BadRecordError as error:
            if error.reason != "missing_text":
                raise
            text = None if self._options.text_column else field("text")
            # An API's answer says `"message": "ok"` beside its posts.
            is_answer = text is fields.get("message") and field("id") is None
            if not isinstance(text, str) or is_answer:
                _refuse_if_nested(event)
            if text is None:
                detail = "It has no text field; name one with --text-column."
                raise BadRecordError("missing_text", detail) from None
            post = Post.checked(None, text, None)
        return post and Post.checked(
            field("id", post.id), post.text, field("lang", post.lang), post.unscored
        )

    def _shaped(self, event: object, named: object) -> object:
        """The event for what --text-column names: a text, a whole post, or Mastodon's HTML."""
        if isinstance(event, dict) and mastodon.owns(event) and named is event.get("content"):
            return event
        return named if isinstance(named, dict) else {"text": named}

    def _field(self, role: str, event: object, fields: Event) -> object:
        try:
            key = find_column(role, list(fields), self._options)
        except HasocError as error:
            raise BadRecordError("ambiguous", f"In this record {error}") from None
        if key:
            return fields[key]
        return self._paths[role].find(event) if role in self._paths else None


def as_event(item: object) -> object:
    """An array may hold bare texts."""
    return {"text": item} if isinstance(item, str) else item


def _after(array: str, path: str | None) -> str | None:
    return (path.removeprefix(array).removeprefix(".") or None) if path and array else path


def _by_key(event: object) -> Event:
    return {column_key(k): v for k, v in event.items()} if isinstance(event, dict) else {}


def _refuse_if_nested(event: object) -> None:
    if isinstance(event, dict) and (path := likeliest_path(event)):
        detail = f"Its text seems to be nested; use --text-column {shlex.quote(path)}."
        raise BadRecordError("missing_text", detail)
