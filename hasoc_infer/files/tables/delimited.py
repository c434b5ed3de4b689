"""CSV and TSV."""

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from hasoc_infer.errors import HasocError
from hasoc_infer.files.rows import FileOptions, Refusal, Row
from hasoc_infer.files.tables.headers import HEADER_WITHIN, check_header, header_rank, no_header
from hasoc_infer.files.tables.read import table_rows

DELIMITERS = ",;\t|"
EXCEL_HINT = re.compile(r"sep=.\s*")
_NO_DELIMITER = "\x1f"
# Well above the limit on a text, so that a long one costs its row and not the whole file.
_LONGEST_CELL = 4_000_000


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def find_header(lines: Sequence[str], options: FileOptions) -> Header | None:
    """The header settles the delimiter: it is the one that reveals a text column."""
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    candidates = [
        Header(number, delimiter, _cells(line, delimiter))
        for number, line in enumerate(lines, 1)
        for delimiter in options.delimiter or DELIMITERS
    ]
    best = max(
        candidates,
        key=lambda header: (header_rank(header.cells, options), -header.line, len(header.cells)),
        default=None,
    )
    return best if best and header_rank(best.cells, options) else None


def delimited_rows(lines: Iterator[str], options: FileOptions) -> Iterator[Row | Refusal]:
    top = list(islice(lines, HEADER_WITHIN))
    header = find_header(top, options)
    if header is None:
        raise no_header(options)
    above = (
        _cells(line, header.delimiter)
        for line in top[: header.line - 1]
        if not EXCEL_HINT.fullmatch(line)
    )
    check_header(header.line, header.cells, above, options)
    body = _records(chain(top[header.line :], lines), header, options)
    return table_rows(header.line, header.cells, body, options)


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=delimiter), [])


def _records(
    lines: Iterator[str], header: Header, options: FileOptions
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        lines,
        delimiter=header.delimiter if len(header.cells) > 1 else _NO_DELIMITER,
        quoting=csv.QUOTE_NONE if options.quoting == "none" else csv.QUOTE_MINIMAL,
        skipinitialspace=all(cell.startswith(" ") for cell in header.cells[1:] or [""]),
        strict=True,
    )
    number = header.line + 1
    try:
        for cells in reader:
            if header.delimiter == "\t" and not options.quoting and any(map(_holds_rows, cells)):
                raise HasocError(
                    f"row {number}: a quoted text runs over what look like further rows; "
                    "choose --quoting none or --quoting standard."
                )
            yield number, [cell.replace("\r\n", "\n") for cell in cells]
            number = header.line + reader.line_num + 1
    except csv.Error as error:
        raise HasocError(
            f"row {number}: a quote is not closed properly ({error}); "
            "if quotes are plain text in this file, use --quoting none."
        ) from None


def _holds_rows(cell: str) -> bool:
    """Many TSV writers never quote, so two tweets' stray quotes can swallow the rows between."""
    return "\n" in cell and "\t" in cell
