"""Excel workbooks."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import chain, islice
from typing import Any, BinaryIO

import openpyxl
from openpyxl.utils.escape import unescape

from hasoc_infer.errors import HasocError
from hasoc_infer.files.rows import FileOptions, Refusal, Row
from hasoc_infer.files.tables.headers import HEADER_WITHIN, check_header, header_rank, no_header
from hasoc_infer.files.tables.read import table_rows


def workbook_rows(file: BinaryIO, options: FileOptions) -> Iterator[Row | Refusal]:
    try:
        workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except Exception as error:
        raise HasocError(
            f"it is not an xlsx workbook ({type(error).__name__}); unpack a zip archive first."
        ) from error
    if options.sheet not in (None, *workbook.sheetnames):
        raise HasocError(f"--sheet must be one of {', '.join(workbook.sheetnames)}.")
    tables = {
        sheet.title: rows
        for sheet in workbook.worksheets
        if options.sheet in (None, sheet.title) and (rows := _sheet_rows(sheet, options))
    }
    if len(tables) > 1:
        raise HasocError(f"the sheets {' and '.join(tables)} hold tweets; choose one with --sheet.")
    if not tables:
        raise no_header(options)
    return tables.popitem()[1]


def _sheet_rows(sheet: Any, options: FileOptions) -> Iterator[Row | Refusal] | None:
    sheet.reset_dimensions()  # Some writers state a wrong size, which would hide rows.
    rows = ((number, list(map(_cell_text, cells))) for number, cells in enumerate(sheet.values, 1))
    top = list(islice(rows, HEADER_WITHIN))
    number, header = max(top, key=lambda row: header_rank(row[1], options), default=(0, []))
    if not header_rank(header, options):
        return None
    check_header(number, header, (cells for _, cells in top[: number - 1]), options)
    # A sheet's cells cannot slip into the wrong column, so its rows are simply fitted.
    body = (
        (n, (cells + [""] * len(header))[: len(header)]) for n, cells in chain(top[number:], rows)
    )
    return table_rows(number, header, body, options)


def _cell_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(Decimal(repr(cell))))  # The digits that the sheet shows, not the float's.
    return "" if cell is None else unescape(str(cell))
