"""Rows from a table of cells, whether it came from CSV or a spreadsheet."""

import re
from collections.abc import Iterable, Iterator, Sequence

from hasoc_infer.errors import BadRecordError, HasocError
from hasoc_infer.files.columns import column_key, find_column, known_roles, named_column
from hasoc_infer.files.rows import FileOptions, Refusal, Row
from hasoc_infer.posts import Post

HEADER_WITHIN = 30
_ROUNDED_ID = re.compile(r"\d[.,]\d+[eE]\+\d\d")


def header_rank(cells: Sequence[str], options: FileOptions) -> int:
    """0 for a row that is no header. A real header outranks a title that happens to be `Tweet`."""
    roles = known_roles([column_key(cell) for cell in cells if len(cell) < 100], options)
    return len(roles) if "text" in roles else 0


def no_header(options: FileOptions) -> HasocError:
    return HasocError(
        f"no column is headed {options.text_column or 'text'} in rows 1 to {HEADER_WITHIN}; name "
        "the column with --text-column, or use --format txt for one tweet a line."
    )


def table_rows(
    header_row: int,
    header: Sequence[str],
    body: Iterable[tuple[int, Sequence[str]]],
    options: FileOptions,
) -> Iterator[Row | Refusal]:
    keys = [column_key(cell) for cell in header]
    while not keys[-1]:
        keys.pop()
    text, post_id, lang = (_column(r, header_row, keys, options) for r in ("text", "id", "lang"))

    def row_of(place: str, cells: Sequence[str]) -> Row:
        if len(cells) < len(keys) or any(map(str.strip, cells[len(header) :])):
            raise BadRecordError(
                "wrong_shape",
                f"It has {len(cells)} cells and the header {len(keys)}: "
                "a text that holds a separator or a line break needs quotes.",
            )
        fields: dict[str | None, str] = {None: ""}
        fields.update(zip(keys, cells, strict=False))
        if _ROUNDED_ID.fullmatch(fields[post_id].strip()):
            raise BadRecordError(
                "rounded_id",
                "A spreadsheet has rounded the id; save it as text, or use another --id-column.",
            )
        post = Post.checked(fields[post_id].strip(), fields[text], fields[lang].strip() or None)
        return Row(place, post, dict(zip(keys, cells, strict=False)))

    for number, cells in body:
        # Files that were joined repeat their header.
        if any(map(str.strip, cells)) and cells != header:
            try:
                yield row_of(f"row {number}", cells)
            except BadRecordError as error:
                yield Refusal(f"row {number}", error)


def _column(role: str, header_row: int, keys: Sequence[str], options: FileOptions) -> str | None:
    try:
        key = find_column(role, keys, options)
    except HasocError as error:
        raise HasocError(f"row {header_row}: {error}") from None
    if key is None and (named := named_column(role, options)):
        raise HasocError(f"row {header_row}: --{role}-column is {named}, but no column is.")
    return key
