"""Fit a cascade on validation rows: how each exit blends its logits, and where texts may stop.

Logits have the shape (rows, exits, scores).
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hasoc_infer.arrays import Mask, Numbers, Rows
from hasoc_infer.scoring.cascade import Cascade, gate_lead
from hasoc_infer.scoring.exits import Exit, uncalibrated_exits
from hasoc_infer.scoring.scores import second_stage_lead, with_swearing
from training.calibration.blend import fit_blend
from training.calibration.margins import regret, with_margins
from training.calibration.threshold import best_threshold
from training.data.examples import Example
from training.data.targets import targets_of
from training.evaluation.metrics import decide, mean_f1, scores_by_language

log = logging.getLogger(__name__)

FEWEST_ROWS = 300
EXIT_LOSS = 0.3
# What one wrong label is worth, in encoder layers: from the fastest cascade to the most careful.
_PRICES = np.geomspace(10, 10_000, 61)


@dataclass(frozen=True)
class Calibration:
    exits: tuple[Exit, ...]
    threshold: float = 0.5

    def replay(self, logits: Numbers, swears: Mask, caution: float = 1) -> tuple[Numbers, Rows]:
        """The scores that serving gives, and the exit at which each row stops."""
        cascade = Cascade(self.exits, self.threshold, swears, logits[:, 0], caution)
        for index in range(len(self.exits)):
            own = logits[cascade.waiting, index]
            cascade.second_stage(own[cascade.gate(own[:, 0], hof_from=0), 1:])
        return with_swearing(cascade.scores, swears), cascade.exit_taken


def calibrate(
    examples: Sequence[Example],
    logits: Numbers,
    swears: Mask,
    depths: Sequence[int],
    exit_loss: float = EXIT_LOSS,
) -> Calibration:
    """The fastest cascade that loses at most `exit_loss` points, as measured and as expected."""
    if len(examples) < FEWEST_ROWS:
        log.warning(
            "With under %d validation rows, scores stay uncalibrated and no text leaves early.",
            FEWEST_ROWS,
        )
        return Calibration(uncalibrated_exits(len(depths)))
    targets, counts = targets_of(examples, balanced=True), range(1, len(depths) + 1)
    exits = tuple(fit_blend(logits[:, :n], targets, has_ngrams=depths[0] == 0) for n in counts)
    # With no margins yet, every row stops at the last exit that it is given.
    scores = [Calibration(exits[:n]).replay(logits, swears)[0] for n in counts]
    threshold = best_threshold(examples, scores[-1])
    regrets = np.array([regret(own, scores[-1], threshold) for own in scores])
    leads = [
        (gate_lead(here.log_odds(logits[:, :, 0]), threshold, swears), second_stage_lead(own))
        for here, own in zip(exits, scores, strict=True)
    ]
    in_full = _task_scores(examples, scores[-1], threshold)
    for price in _PRICES:
        candidate = Calibration(with_margins(exits, leads, price * regrets, depths), threshold)
        served, taken = candidate.replay(logits, swears)
        if (
            100 * regrets[taken, np.arange(len(taken))].mean() <= exit_loss
            and (in_full - _task_scores(examples, served, threshold) <= exit_loss).all()
        ):
            return candidate
    return Calibration(exits, threshold)


def _task_scores(examples: Sequence[Example], scores: Numbers, threshold: float) -> Numbers:
    by_task = scores_by_language(examples, decide(scores, threshold))
    return np.array([mean_f1(by_language) for by_language in by_task.values()])
