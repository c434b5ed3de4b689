"""Lines of text, and files that hold one tweet a line."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from hasoc_infer.errors import BadRecordError, HasocError
from hasoc_infer.files.rows import FileOptions, Refusal, Row
from hasoc_infer.posts import Post

# What `surrogateescape` makes of undecodable bytes, and the NULs of UTF-16 read as UTF-8.
_UNDECODED = re.compile("[\udc80-\udcff]|\0.\0")


def text_lines(file: BinaryIO, options: FileOptions) -> Iterator[str]:
    """Bad bytes are let through, so that `check_decoded` can name the row that holds them."""
    try:
        return io.TextIOWrapper(file, options.encoding, "surrogateescape", newline="")
    except LookupError:
        raise HasocError(f"--encoding {options.encoding} is not a known encoding.") from None


def check_decoded(line: str, options: FileOptions) -> str:
    if _UNDECODED.search(line):
        raise BadRecordError(
            "invalid_utf8",
            f"The text is not {options.encoding.upper().removesuffix('-SIG')}; "
            "name its encoding, as in --encoding cp1252 or --encoding utf-16.",
        )
    return line


def decoded_lines(lines: Iterable[str], options: FileOptions) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        try:
            yield check_decoded(line, options)
        except BadRecordError as error:
            raise HasocError(f"row {number}: {error}") from None


def plain_rows(lines: Iterable[str], _: FileOptions) -> Iterator[Row | Refusal]:
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                yield Row(f"row {number}", Post.checked(None, line.rstrip("\r\n"), None), {})
            except BadRecordError as error:
                yield Refusal(f"row {number}", error)
