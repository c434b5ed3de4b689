"""What each row should teach: the chance of HOF, then of each abuse."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hasoc_infer.engines.base import Floats
from hasoc_infer.prediction import ABUSES
from training.data import Example


def targets_of(examples: Sequence[Example], *, balanced: bool) -> Floats:
    """Balancing lifts the categories that are rare within a language and source."""
    targets = np.array([_target(example) for example in examples], np.float32)
    groups: dict[object, list[int]] = defaultdict(list)
    for row, example in enumerate(examples if balanced else ()):
        groups[example.lang, str(example.fields.get("source"))].append(row)
    for rows in groups.values():
        counts = 1 + targets[rows, 1:].sum(0)
        weights = counts**-0.5
        targets[rows, 1:] *= weights * counts.sum() / (weights @ counts)
    return targets


def _target(example: Example) -> np.ndarray:
    """A label and the teachers count equally."""
    opinions: list[list[float]] = []
    if example.task1:
        opinions.append([example.task1 == "HOF", *(example.abuse == i for i in range(len(ABUSES)))])
    if example.taught:
        hof, *shares = example.taught
        opinions.append([hof, *(hof * share for share in shares)])
    mean: np.ndarray = np.mean(opinions, axis=0)
    return mean
