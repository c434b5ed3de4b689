"""Macro-F1 and its parts, in percent."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hasoc_infer.arrays import Numbers
from hasoc_infer.prediction import CATEGORIES, HOF_CATEGORIES, LABELS, SHARES
from training.data.examples import Example

Counts = NDArray[np.int64]
Percents = NDArray[np.float64]
Decision = tuple[str, str]
"""A label and a category."""

TASK_CLASSES: dict[str, Sequence[str]] = {"A": LABELS, "B": CATEGORIES}
ALL_LANGUAGES = "all"
_RESAMPLES = 2000


@dataclass(frozen=True)
class ClassScore:
    precision: float
    recall: float
    rows: int


@dataclass(frozen=True)
class TaskScore:
    rows: int
    macro_f1: float
    interval: tuple[float, float]
    """95%, by bootstrap over the rows."""
    classes: dict[str, ClassScore]
    confusion: list[list[int]]
    """True class by row, predicted class by column, both in the order of `classes`."""


def decide(probabilities: Numbers, threshold: float) -> list[Decision]:
    return [
        ("HOF", HOF_CATEGORIES[int(row[SHARES].argmax())])
        if row[0] >= threshold
        else ("NOT", "NONE")
        for row in probabilities
    ]


def confusion(task: str, examples: Sequence[Example], decisions: Sequence[Decision]) -> Counts:
    classes, column = TASK_CLASSES[task], "AB".index(task)
    counts = np.zeros((len(classes), len(classes)), np.int64)
    for example, decision in zip(examples, decisions, strict=True):
        if truth := (example.task1, example.task2)[column]:
            counts[classes.index(truth), classes.index(decision[column])] += 1
    return counts


def macro_f1(counts: Counts) -> Percents:
    """Over the classes that are true or predicted at least once. Takes a stack of matrices too."""
    hits, seen = counts.diagonal(0, -2, -1), counts.sum(-1) + counts.sum(-2)
    total = (200 * hits / np.maximum(seen, 1)).sum(-1)
    return np.asarray(total / np.maximum((seen > 0).sum(-1), 1))


def task_score(task: str, counts: Counts) -> TaskScore:
    rows = int(counts.sum())
    # Resampling rows is the same as drawing the matrix's cells from a multinomial.
    resampled = np.random.default_rng(0).multinomial(rows, counts.ravel() / rows, _RESAMPLES)
    low, high = np.percentile(macro_f1(resampled.reshape(-1, *counts.shape)), [2.5, 97.5])
    precision = 100 * counts.diagonal() / np.maximum(counts.sum(0), 1)
    recall = 100 * counts.diagonal() / np.maximum(counts.sum(1), 1)
    classes = {
        name: ClassScore(float(precision[i]), float(recall[i]), int(counts[i].sum()))
        for i, name in enumerate(TASK_CLASSES[task])
    }
    interval = (float(low), float(high))
    return TaskScore(rows, float(macro_f1(counts)), interval, classes, counts.tolist())


def scores_by_language(
    examples: Sequence[Example], decisions: Sequence[Decision]
) -> dict[str, dict[str, TaskScore]]:
    """Task, then language. Rows without a language count as `all`."""
    scores: dict[str, dict[str, TaskScore]] = {}
    for language in dict.fromkeys(example.lang for example in examples):
        rows = [row for row, example in enumerate(examples) if example.lang == language]
        for task in _tasks([examples[row] for row in rows]):
            counts = confusion(task, [examples[r] for r in rows], [decisions[r] for r in rows])
            scores.setdefault(task, {})[language or ALL_LANGUAGES] = task_score(task, counts)
    return scores


def mean_f1(by_language: dict[str, TaskScore]) -> float:
    return float(np.mean([score.macro_f1 for score in by_language.values()]))


def overall_f1(examples: Sequence[Example], decisions: Sequence[Decision]) -> float:
    """The one figure that training steers by: the mean over tasks and languages."""
    return float(np.mean([mean_f1(s) for s in scores_by_language(examples, decisions).values()]))


def _tasks(examples: Sequence[Example]) -> str:
    """NOT implies NONE, but that alone does not make a set one with categories."""
    has_categories = any(example.task2 in HOF_CATEGORIES for example in examples)
    return "AB" if has_categories else "A" * any(example.task1 for example in examples)
