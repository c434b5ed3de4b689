"""Write labelled events as JSON Lines, as CSV, or as a table on a terminal."""

import csv
import sys
from collections.abc import Callable, Iterable
from typing import BinaryIO, TextIO

from rich.cells import set_cell_size
from rich.console import Console
from rich.text import Text

from hasoc_infer.commands import printable
from hasoc_infer.prediction import ABUSES
from worker.events import LabelledEvent

Write = Callable[[Iterable[LabelledEvent]], None]

STYLES = {"NONE": "green", "PRFN": "yellow", "OFFN": "dark_orange", "HATE": "red"}
_FORMULA_STARTS = ("=", "+", "-", "@")
_CSV_FIELDS = ("id", "text", "lang", "label", "hof_score", "category")
_ID_WIDTH = 19


def standard_output(console: Console | None = None) -> Write:
    return table(console or Console()) if sys.stdout.isatty() else json_lines(sys.stdout.buffer)


def json_lines(file: BinaryIO) -> Write:
    def write(events: Iterable[LabelledEvent]) -> None:
        file.write("".join(f"{event.model_dump_json()}\n" for event in events).encode())
        file.flush()

    return write


def csv_rows(file: TextIO) -> Write:
    writer = csv.writer(file)
    writer.writerow([*_CSV_FIELDS, *ABUSES, "flags", "model", "labelled_at"])

    def write(events: Iterable[LabelledEvent]) -> None:
        for event in events:
            cells = [_as_text(getattr(event, name)) for name in _CSV_FIELDS]
            scores = [(event.category_scores or {}).get(abuse) for abuse in ABUSES]
            about = [" ".join(event.flags), _as_text(event.model), event.labelled_at]
            writer.writerow([*cells, *scores, *about])

    return write


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running a cell as a formula."""
    return (
        f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS) else cell
    )


def table(console: Console) -> Write:
    console.print(f"{'Id':<{_ID_WIDTH}} Label     Score Text", style="bold")

    def write(events: Iterable[LabelledEvent]) -> None:
        if lines := [_line(event) for event in events]:
            console.print(Text("\n").join(lines), no_wrap=True, overflow="ellipsis")

    return write


def _line(event: LabelledEvent) -> Text:
    verdict = event.label if event.label == "NOT" else f"{event.label} {event.category}"
    shown_id = event.id if len(event.id) <= _ID_WIDTH else f"…{event.id[1 - _ID_WIDTH :]}"
    return Text.assemble(
        (set_cell_size(printable(shown_id), _ID_WIDTH), "dim"),
        (f" {verdict:<9}", STYLES[event.category]),
        f" {event.hof_score:5.2f} ",
        *[(f"({flag}) ", "dim") for flag in event.flags],
        printable((event.text or "")[:500]),
    )
