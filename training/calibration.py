"""Fit a cascade on validation rows: how its opinions are blended, and where texts may stop.

Opinions have the shape (rows, steps, scores): the log-odds of HOF, then the second stage's logits.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from hasoc_infer.cascade import Numbers, Step, logit, plain_cascade, second_stage_logits, sigmoid
from hasoc_infer.prediction import ABUSES, SHARES, THREAT
from training.data import Example
from training.evaluation.metrics import decide, mean_f1, scores_by_language
from training.targets import cross_entropy, targets_of
from training.threshold import best_threshold

log = logging.getLogger(__name__)

FEWEST_ROWS = 300
MOST_F1_LOST = 0.3
# What one wrong label is worth, in encoder layers: from the fastest cascade to the most careful.
_PRICES = np.geomspace(10, 10_000, 61)
_SMALLEST_MARGIN = 0.3


@dataclass(frozen=True)
class Calibration:
    steps: tuple[Step, ...]
    threshold: float = 0.5

    def replay(self, opinions: Numbers, caution: float = 1) -> tuple[Numbers, NDArray[np.intp]]:
        """The scores that serving gives, and the step at which each row stops."""
        odds = [step.log_odds(opinions[:, :, 0]) for step in self.steps]
        sure = [
            s.is_sure(o, self.threshold, caution) for s, o in zip(self.steps, odds, strict=True)
        ]
        stops = np.argmax([*sure[:-1], np.ones(len(opinions))], axis=0)
        return _scores_by_step(self.steps, opinions)[stops, np.arange(len(opinions))], stops


def calibrate(examples: Sequence[Example], opinions: Numbers, depths: Sequence[int]) -> Calibration:
    """The fastest cascade that loses at most `MOST_F1_LOST`, both as measured and as expected."""
    if len(examples) < FEWEST_ROWS:
        log.warning(
            "With under %d validation rows, scores stay uncalibrated and no text leaves early.",
            FEWEST_ROWS,
        )
        return Calibration(plain_cascade(len(depths)))
    targets = targets_of(examples, balanced=True)
    steps = tuple(
        _blend(opinions[:, : level + 1], targets, has_ngrams=depths[0] == 0)
        for level in range(len(depths))
    )
    scores = _scores_by_step(steps, opinions)
    threshold = best_threshold(examples, scores[-1])
    regrets = np.array([_regret(own, scores[-1], threshold) for own in scores])
    leads = logit(scores[:, :, 0]) - logit(np.array(threshold))
    in_full = _task_scores(examples, scores[-1], threshold)
    for price in _PRICES:
        candidate = Calibration(_with_margins(steps, leads, price * regrets, depths), threshold)
        served, stops = candidate.replay(opinions)
        if (
            100 * regrets[stops, np.arange(len(stops))].mean() <= MOST_F1_LOST
            and (in_full - _task_scores(examples, served, threshold) <= MOST_F1_LOST).all()
        ):
            return candidate
    return Calibration(steps, threshold)


def _scores_by_step(steps: Sequence[Step], opinions: Numbers) -> Numbers:
    return np.array(
        [
            np.column_stack(
                [
                    sigmoid(step.log_odds(opinions[:, :, 0])),
                    step.second_stage(opinions[:, 0, 1:], opinions[:, level, 1:]),
                ]
            )
            for level, step in enumerate(steps)
        ]
    )


def _blend(opinions: Numbers, targets: Numbers, has_ngrams: bool) -> Step:
    """The weights under which the labels are likeliest, which also calibrates the scores."""
    count = opinions.shape[1]

    def step_of(values: Numbers) -> Step:
        numbers = values.tolist()
        return Step(
            gate_weights=numbers[:count],
            category_weights=(numbers[count] * has_ngrams, numbers[count + 1]),
            threat_weights=(numbers[count + 2] * has_ngrams, numbers[count + 3]),
            gate_bias=numbers[count + 4],
            threat_bias=numbers[count + 5],
            category_bias=numbers[count + 6 :],
        )

    def surprise(step: Step) -> float:
        odds = step.log_odds(opinions[:, :, 0])
        second = step.second_stage(opinions[:, 0, 1:], opinions[:, -1, 1:])
        return cross_entropy(np.column_stack([odds, second_stage_logits(second)]), targets)[0]

    weights = [*[0.0] * (count - 1), 1.0, 0.0, 1.0, 0.0, 1.0]
    best = _minimise(lambda values: surprise(step_of(values)), weights, biases=2 + len(ABUSES))
    return step_of(best.round(4))


def _minimise(loss: Callable[[Numbers], float], weights: list[float], biases: int) -> Numbers:
    """Weights stay positive, and all values near their start where the rows say little."""
    start = np.array([*weights, *[0.0] * biases])
    bounds = [(0, None)] * len(weights) + [(None, None)] * biases
    result = optimize.minimize(lambda x: loss(x) + ((x - start) ** 2).sum(), start, bounds=bounds)
    return np.asarray(result.x)


def _regret(early: Numbers, final: Numbers, threshold: float) -> Numbers:
    """How much likelier the early label is to be wrong, going by the final scores."""
    says_hof, chance = early[:, 0] >= threshold, final[:, 0]
    flipped = says_hof != (chance >= threshold)
    chosen = final[np.arange(len(final)), 1 + early[:, SHARES].argmax(1)]
    other_category = chance * (final[:, SHARES].max(1) - chosen)
    threat = final[:, THREAT]
    other_threat = (((early[:, THREAT] >= 0.5) != (threat >= 0.5)) * abs(2 * threat - 1)).sum(1)
    second_stage = says_hof * np.maximum(other_category, other_threat)
    return np.asarray(np.where(flipped, 2 * abs(chance - threshold), second_stage))


def _with_margins(
    steps: Sequence[Step], leads: Numbers, losses: Numbers, depths: Sequence[int]
) -> tuple[Step, ...]:
    """From the last step back: stop the rows for which going on costs more than it is worth."""
    changed, cost = list(steps), np.full(leads.shape[1], float(depths[-1]))
    for level in reversed(range(len(steps) - 1)):
        if_stopped, margins = depths[level] + losses[level], {}
        for name, lead in (("harmless_margin", -leads[level]), ("abusive_margin", leads[level])):
            surest_first = np.argsort(-lead)[: (lead > _SMALLEST_MARGIN).sum()]
            savings = (cost - if_stopped)[surest_first].cumsum()
            if len(savings) and savings.max() > 0:
                margins[name] = round(float(lead[surest_first[savings.argmax()]]), 3)
                cost = np.where(lead > margins[name], if_stopped, cost)
        changed[level] = steps[level].model_copy(update=margins)
    return tuple(changed)


def _task_scores(examples: Sequence[Example], scores: Numbers, threshold: float) -> Numbers:
    by_task = scores_by_language(examples, decide(scores, threshold))
    return np.array([mean_f1(by_language) for by_language in by_task.values()])
