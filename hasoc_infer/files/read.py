"""Settle a file's format, and hand it to that format's reader."""

import io
import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from hasoc_infer.errors import HasocError
from hasoc_infer.files.events import json_document_rows, json_lines_rows
from hasoc_infer.files.formats import format_of
from hasoc_infer.files.rows import FileOptions, Format, Refusal, Row
from hasoc_infer.files.tables.delimited import delimited_rows
from hasoc_infer.files.tables.headers import HEADER_WITHIN
from hasoc_infer.files.text import decoded_lines, plain_rows, text_lines
from hasoc_infer.files.unpack import READ_ERRORS, inner_suffix, unpacked

_BY_SUFFIX: dict[str, Format] = {".csv": "csv", ".tsv": "tsv", ".xlsx": "xlsx"}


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
                yield replace(row, post=replace(row.post, id=str(ordinal)))
            else:
                yield row
    except HasocError as error:
        raise HasocError(f"{name}: {error}") from None
    except READ_ERRORS as error:
        raise HasocError(f"{name}: it cannot be read to its end ({error}).") from None


def _read(raw: BinaryIO, name: str, options: FileOptions) -> Iterator[Row | Refusal]:
    file, suffix = unpacked(raw), inner_suffix(name)
    file_format = options.format or _BY_SUFFIX.get(suffix)
    if file_format == "xlsx" or file.peek(4).startswith(b"PK\x03\x04"):
        from hasoc_infer.files.tables.workbooks import workbook_rows

        return workbook_rows(io.BytesIO(file.read()), options)
    lines = text_lines(file, options)
    if file_format is None:
        top = list(islice(lines, HEADER_WITHIN))
        file_format, lines = format_of(top, suffix, options), chain(top, lines)
    if file_format == "jsonl":
        return json_lines_rows(lines, options)
    readers = {"json": json_document_rows, "txt": plain_rows}
    return readers.get(file_format, delimited_rows)(decoded_lines(lines, options), options)
