"""Bring the labels of unlike sources to one meaning."""

import csv
import hashlib
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import regex
from pydantic import BaseModel, ConfigDict

from hasoc_infer.errors import HasocError
from hasoc_infer.files.tables.columns import column_key
from hasoc_infer.prediction import CATEGORIES, HOF_CATEGORIES, Category
from training.data.examples import Example

_NOT_WORDING = regex.compile(r"^RT\b|https?://\S+|@\w+|\W")


class LabelColumns(BaseModel):
    """The columns of a source that mean each label. Each holds a boolean or a share of raters."""

    model_config = ConfigDict(extra="forbid")

    HATE: list[str] = []
    OFFN: list[str] = []
    PRFN: list[str] = []
    HOF: list[str] = []
    threat: str | None = None
    otherwise_harmless: bool = False
    """A row that no rater marked in any of these columns is NOT."""

    def label(self, row: Example) -> Example:
        shares = {
            name: max((_share(row, column) or 0 for column in getattr(self, name)), default=0)
            for name in (*HOF_CATEGORIES, "HOF")
        }
        threat = _share(row, self.threat) if self.threat else None
        row = replace(row, task1=None, task2=None, threat=None if threat is None else threat >= 0.5)
        for category in HOF_CATEGORIES:
            if shares[category] >= 0.5:
                return replace(row, task1="HOF", task2=category)
        if shares["HOF"] >= 0.5 or row.threat:
            return replace(row, task1="HOF")
        if self.otherwise_harmless and not any(shares.values()) and not threat:
            return replace(row, task1="NOT", task2="NONE")
        return row

    def columns(self) -> list[str]:
        return [*self.HATE, *self.OFFN, *self.PRFN, *self.HOF, *filter(None, [self.threat])]


class Corrections:
    """Labels that replace a source's own. They know a text by its digest, and so hold no tweet."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self._labels: dict[str, tuple[Category, bool]] = {}
        for path in paths:
            try:
                with path.open(encoding="utf-8-sig", newline="") as file:
                    for row in csv.DictReader(file, delimiter="\t"):
                        category = CATEGORIES[CATEGORIES.index(row["category"])]
                        self._labels[row["digest"]] = category, bool(int(row["threat"]))
            except (OSError, KeyError, ValueError, TypeError) as error:
                raise HasocError(
                    f"{path} is not a readable TSV file of digest, category and threat (0 or 1)."
                ) from error

    def of(self, row: Example) -> Example | None:
        if not (found := self._labels.get(digest(row.text))):
            return None
        category, threat = found
        return replace(
            row, task1="NOT" if category == "NONE" else "HOF", task2=category, threat=threat
        )


def with_swearing_settled(row: Example) -> Example:
    """A row that swears is HOF, and PRFN if its source saw nothing else in it."""
    if row.task1 == "NOT":
        return replace(row, task1="HOF", task2="PRFN", threat=False)
    return replace(row, task1="HOF")


def wording(text: str) -> bytes:
    """What a tweet shares with its retweets."""
    return _NOT_WORDING.sub("", text).casefold().encode()


def digest(text: str) -> str:
    return hashlib.sha256(wording(text) or text.encode()).hexdigest()[:12]


def _share(row: Example, column: str) -> float | None:
    value = row.fields.get(column_key(column))
    text = "" if value is None else str(value).strip().lower()
    try:
        return float({"true": "1", "false": "0"}.get(text, text)) if text else None
    except ValueError:
        raise HasocError(
            f"The column {column} holds {text[:20]!r}, which is neither true, false nor a number."
        ) from None
