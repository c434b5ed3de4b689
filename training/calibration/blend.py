"""The weights by which an exit blends the logits so far."""

from collections.abc import Callable

import numpy as np
from scipy import optimize

from hasoc_infer.arrays import Numbers
from hasoc_infer.prediction import HOF_CATEGORIES
from hasoc_infer.scoring.exits import Exit
from hasoc_infer.scoring.scores import second_stage_logits
from training.data.targets import cross_entropy


def fit_blend(logits: Numbers, targets: Numbers, has_ngrams: bool) -> Exit:
    """The weights under which the labels are likeliest, which also calibrates the scores."""
    count = logits.shape[1]

    def exit_of(values: Numbers) -> Exit:
        gate, category, threat, biases = map(
            np.ndarray.tolist, np.split(values, [count, count + 2, count + 4])
        )
        if not has_ngrams:
            category[0] = threat[0] = 0.0
        return Exit(
            gate_weights=gate,
            category_weights=category,
            threat_weights=threat,
            gate_bias=biases[0],
            threat_bias=biases[1],
            category_bias=biases[2:],
        )

    def loss(values: Numbers) -> float:
        blend = exit_of(values)
        second = second_stage_logits(blend.second_stage(logits[:, 0, 1:], logits[:, -1, 1:]))
        return cross_entropy(np.column_stack([blend.log_odds(logits[:, :, 0]), second]), targets)[0]

    weights = [*[0.0] * (count - 1), 1.0, 0.0, 1.0, 0.0, 1.0]
    return exit_of(_minimise(loss, weights, biases=2 + len(HOF_CATEGORIES)).round(4))


def _minimise(loss: Callable[[Numbers], float], weights: list[float], biases: int) -> Numbers:
    """Weights stay positive, and all values near their start where the rows say little."""
    start = np.array([*weights, *[0.0] * biases])
    bounds = [(0, None)] * len(weights) + [(None, None)] * biases
    result = optimize.minimize(lambda x: loss(x) + ((x - start) ** 2).sum(), start, bounds=bounds)
    return np.asarray(result.x)
