"""What goes into the file reader, and what comes out."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from hasoc_infer.errors import BadRecordError
from hasoc_infer.posts import Post

Format = Literal["jsonl", "json", "csv", "tsv", "xlsx", "txt"]


@dataclass(frozen=True)
class FileOptions:
    format: Format | None = None
    encoding: str = "utf-8-sig"
    delimiter: str | None = None
    quoting: Literal["standard", "none"] | None = None
    sheet: str | None = None
    text_column: str | None = None
    id_column: str | None = None
    lang_column: str | None = None


@dataclass(frozen=True, slots=True)
class Row:
    place: str
    """Where an editor shows it, such as `row 7`."""
    post: Post
    fields: Mapping[str, object]
    """Every column or JSON field, under its `column_key`."""


@dataclass(frozen=True, slots=True)
class Refusal:
    place: str
    error: BadRecordError

    def __str__(self) -> str:
        return f"{self.place}: {self.error}"
