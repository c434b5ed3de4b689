"""Scores from a reproduction, beside the paper's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean

from rich import box
from rich.table import Table

from training.papers.studies import COLUMNS, LANGUAGES, Figures


@dataclass(frozen=True)
class Result:
    name: str
    scores: Figures
    papers_scores: Figures
    remarks: list[str] = field(default_factory=list)


def results_table(results: Sequence[Result]) -> Table:
    headers = [f"{language} {task}" for task, language in COLUMNS]
    table = Table("System", *headers, "A", "B", box=box.SIMPLE_HEAD, padding=0)
    for result in results:
        table.add_row(result.name, *_cells(result.scores))
        if result.papers_scores:
            table.add_row("  the paper", *_cells(result.papers_scores), style="dim")
    return table


def notes(results: Sequence[Result]) -> str:
    own = [f"{r.name}: {'; '.join(r.remarks)}." for r in results if r.remarks]
    return "\n".join(["Macro-F1; A and B are means over the three languages.", *own])


def _cells(scores: Figures) -> list[str]:
    by_task = [[scores.get((task, language)) for language in LANGUAGES] for task in "AB"]
    means = [fmean(filter(None, own)) if all(own) else None for own in by_task]
    return ["" if score is None else f"{score:.1f}" for score in (*by_task[0], *by_task[1], *means)]
