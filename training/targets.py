"""What each row should teach.

A row of targets holds the chance of HOF, the weight of each abuse, and the weights for and against
a threat. Weights are zero where the row does not say.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hasoc_infer.cascade import Numbers, log_shares, sigmoid, softmax
from hasoc_infer.engines.base import Floats
from hasoc_infer.prediction import ABUSES, SHARES, THREAT
from training.data import Example


def targets_of(examples: Sequence[Example], *, balanced: bool) -> Floats:
    """Balancing lifts the categories that are rare within a language and source."""
    targets = np.array([_target(example) for example in examples], np.float32)
    if not targets[:, -2].any():
        # Rows that only ever say "no threat" would untrain a checkpoint that knows them.
        targets[:, -1] = 0
    groups: dict[object, list[int]] = defaultdict(list)
    for row, example in enumerate(examples if balanced else ()):
        groups[example.lang, str(example.fields.get("source"))].append(row)
    for rows in groups.values():
        counts = 1 + targets[rows, SHARES].sum(0)
        weights = counts**-0.5
        targets[rows, SHARES] *= weights * counts.sum() / (weights @ counts)
    return targets


def cross_entropy(logits: Numbers, targets: Numbers) -> tuple[float, Numbers]:
    """The summed loss of these logits, and its gradient."""
    hof, abuses, threat = targets[:, :1], targets[:, SHARES], targets[:, -2:-1]
    says = targets[:, THREAT].sum(1, keepdims=True)
    gate, shares, odds = logits[:, :1], softmax(logits[:, SHARES]), logits[:, THREAT]
    loss = (
        (np.logaddexp(0, gate) - hof * gate).sum()
        - (abuses * log_shares(shares)).sum()
        + (says * np.logaddexp(0, odds) - threat * odds).sum()
    )
    of_shares = shares * abuses.sum(1, keepdims=True) - abuses
    return float(loss), np.hstack([sigmoid(gate) - hof, of_shares, says * sigmoid(odds) - threat])


def _target(example: Example) -> np.ndarray:
    """A label and the teachers count equally."""
    opinions: list[list[float]] = []
    if example.task1:
        abuses = [example.abuse == i for i in range(len(ABUSES))]
        is_mild = example.task1 == "NOT" or example.task2 == "PRFN"
        threat = False if example.threat is None and is_mild else example.threat
        opinions.append([example.task1 == "HOF", *abuses, threat is True, threat is False])
    if taught := example.taught:
        threats = [*taught[THREAT], *(1 - chance for chance in taught[THREAT])] or [0, 0]
        opinions.append([taught[0], *(taught[0] * share for share in taught[SHARES]), *threats])
    mean: np.ndarray = np.mean(opinions, axis=0)
    return mean
