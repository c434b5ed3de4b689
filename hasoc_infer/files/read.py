"""Settle a file's format, and hand it to that format's reader."""

import gzip
import io
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, cast

from hasoc_infer.errors import HasocError
from hasoc_infer.files.delimited import DELIMITERS, delimited_rows, find_header
from hasoc_infer.files.events import json_document_rows, json_lines_rows
from hasoc_infer.files.rows import FileOptions, Format, Refusal, Row
from hasoc_infer.files.tables import HEADER_WITHIN
from hasoc_infer.files.text import decoded_lines, plain_rows, text_lines
from hasoc_infer.posts import Post

_BY_SUFFIX: dict[str, Format] = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx"}
_JSON_LINE = re.compile(r'\s*\{\s*".*[^{\[,\s]\s*')
_JSON_START = re.compile(r'\s*(\{\s*("|$)|\[\s*([{"\]]|$))')


def open_binary(path: str | Path) -> BinaryIO:
    """`-` is standard input."""
    try:
        return sys.stdin.buffer if str(path) == "-" else Path(path).open("rb")
    except OSError as error:
        raise HasocError(f"{path}: {error.strerror}.") from None


def read_rows(file: BinaryIO, name: str | Path, options: FileOptions) -> Iterator[Row | Refusal]:
    """Each row or the reason why it was refused. A post without an id gets its row's ordinal."""
    try:
        for ordinal, row in enumerate(_read(file, str(name), options), 1):
            if isinstance(row, Row) and row.post.id is None:
                yield replace(row, post=Post(str(ordinal), row.post.text, row.post.lang))
            else:
                yield row
    except HasocError as error:
        raise HasocError(f"{name}: {error}") from None
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise HasocError(f"{name}: it cannot be read to its end ({error}).") from None


def _read(raw: BinaryIO, name: str, options: FileOptions) -> Iterator[Row | Refusal]:
    file = io.BufferedReader(cast(io.RawIOBase, raw))
    if file.peek(2).startswith(b"\x1f\x8b"):
        file = io.BufferedReader(cast(io.RawIOBase, gzip.GzipFile(fileobj=file)))
    suffix = Path(name.lower().removesuffix(".gz")).suffix
    file_format = options.format or _BY_SUFFIX.get(suffix)
    if file_format == "xlsx" or file.peek(4).startswith(b"PK\x03\x04"):
        from hasoc_infer.files.workbooks import workbook_rows

        return workbook_rows(io.BytesIO(file.read()), options)
    lines = text_lines(file, options)
    if file_format is None:
        top = list(islice(lines, HEADER_WITHIN))
        file_format, lines = _format_of(top, suffix, options), chain(top, lines)
    if file_format == "jsonl":
        return json_lines_rows(lines, options)
    readers = {"json": json_document_rows, "txt": plain_rows}
    return readers.get(file_format, delimited_rows)(decoded_lines(lines, options), options)


def _format_of(top: Sequence[str], suffix: str, options: FileOptions) -> Format:
    """Standard input has no suffix, and the JSON and .txt suffixes are used loosely."""
    filled = [line for line in top if line.strip()]
    if not filled or _JSON_LINE.fullmatch(filled[0]):
        return "jsonl"
    if suffix in (".jsonl", ".ndjson"):
        first = filled[0].strip()
        is_array = first.startswith("[") and (len(filled) == 1 or not first.endswith("]"))
        return "json" if is_array else "jsonl"
    if suffix == ".json" or (suffix != ".txt" and _JSON_START.match(filled[0])):
        return "json"
    if suffix != ".txt" and any(map(_JSON_LINE.fullmatch, filled)):
        return "jsonl"
    header = find_header(top, options)
    # In a list of tweets, a line that says `text` is a tweet.
    if options.text_column or (header and (len(header.cells) > 1 or suffix != ".txt")):
        return "csv"
    for delimiter in DELIMITERS if suffix != ".txt" and len(filled) > 2 else "":
        if {line.count(delimiter) for line in filled} == {filled[0].count(delimiter) or -1}:
            raise HasocError(
                f"row 1 looks like a table's ({delimiter!r} on every line) but names no text "
                "column; use --text-column, or --format txt for one tweet a line."
            )
    return "txt"
