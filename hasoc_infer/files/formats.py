"""Tell a format by its first lines, where the suffix does not give it."""

import csv
import re
from collections.abc import Sequence

from hasoc_infer.errors import HasocError
from hasoc_infer.files.events import ARCHIVE_START
from hasoc_infer.files.rows import FileOptions, Format
from hasoc_infer.files.tables.delimited import DELIMITERS, EXCEL_HINT, Header, find_header
from hasoc_infer.files.tables.headers import header_rank, reads_as_prose

_JSON_LINE = re.compile(r'\s*\{\s*".*[^{\[,\s]\s*')
_OBJECT_START = r'\{\s*+(?:"|$)'
_JSON_START = re.compile(rf'{_OBJECT_START}|\[\s*+(?:{_OBJECT_START}|".*"\s*+(?:,|\]?$)|\]?$)')
_MARKUP = re.compile(r"\s*<(\?xml|!doctype|html)\b", re.IGNORECASE)
_AS_LIST = "--format txt for one tweet a line"


def format_of(top: Sequence[str], suffix: str, options: FileOptions) -> Format:
    filled = [line for line in top if line.strip()]
    if json_format := _json_format(filled, suffix):
        return json_format
    if options.text_column or options.delimiter or options.quoting:
        return "csv"
    if _MARKUP.match(filled[0]):
        raise HasocError("it is XML or HTML; export it as JSON Lines or CSV.")
    header = find_header(top, options)
    if header and _is_table(header, top, suffix, options):
        return "csv"
    if suffix not in ("", ".txt"):
        raise HasocError(f"{suffix} is no known format; name one with --format, or use {_AS_LIST}.")
    for delimiter in DELIMITERS if suffix != ".txt" and len(filled) > 2 else "":
        if {line.count(delimiter) for line in filled} == {filled[0].count(delimiter) or -1}:
            raise HasocError(
                f"row 1 looks like a table's ({delimiter!r} on every line) but names no text "
                f"column; use --text-column, or {_AS_LIST}."
            )
    return "txt"


def _json_format(filled: Sequence[str], suffix: str) -> Format | None:
    if not filled or _JSON_LINE.fullmatch(filled[0]):
        return "jsonl"
    first = filled[0].strip()
    if suffix in (".jsonl", ".ndjson"):
        is_array = first.startswith("[") and (len(filled) == 1 or not first.endswith("]"))
        return "json" if is_array else "jsonl"
    if suffix == ".json" or _JSON_START.match(first) or ARCHIVE_START.match(first):
        return "json"
    events = sum(bool(_JSON_LINE.fullmatch(line)) for line in filled)
    return "jsonl" if events > (len(filled) // 2 if suffix == ".txt" else 0) else None


def _is_table(header: Header, top: Sequence[str], suffix: str, options: FileOptions) -> bool:
    """A wrong yes would drop the header's line and all above it, so a doubt is a refusal."""
    is_first = all(not s.strip() or EXCEL_HINT.fullmatch(s) for s in top[: header.line - 1])
    lines = (line[:100_000] for line in top[header.line :])
    below = [row for row in csv.reader(lines, delimiter=header.delimiter) if any(row)]
    fitting = sum(len(row) == len(header.cells) for row in below)
    is_prose = reads_as_prose(header.cells, options)
    names_more = header_rank(header.cells, options) > 1 and not is_prose
    is_plain_top = is_first and bool(below) and not is_prose
    if len(header.cells) == 1:
        is_doubtful = is_plain_top and suffix != ".txt"
    # The last row may be cut off, since only the file's top is at hand.
    elif (is_first and names_more) or (is_plain_top and fitting >= max(len(below) - 1, 2)):
        return True
    else:
        is_doubtful = names_more or is_plain_top or fitting > len(below) / 2
    if is_doubtful:
        raise HasocError(
            f"row {header.line} could be a tweet or a table's header; "
            f"use --format csv for a table, or {_AS_LIST}."
        )
    return False
