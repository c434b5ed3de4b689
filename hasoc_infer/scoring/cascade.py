"""Take a batch from exit to exit, until each text's scores are sure enough to stop.

Serving feeds it from the network, and calibration from logits that it has kept.
"""

from collections.abc import Sequence

import numpy as np

from hasoc_infer.arrays import Mask, Numbers, Rows
from hasoc_infer.scoring.exits import Exit
from hasoc_infer.scoring.scores import logit, second_stage_lead, sigmoid, with_swearing

# Scores are rounded before they meet the threshold.
_ROUNDING = 1e-4


class Cascade:
    """At each exit, call `gate` for the rows that are `waiting`, and then `second_stage`."""

    def __init__(
        self,
        exits: Sequence[Exit],
        threshold: float,
        swears: Mask,
        ngram_logits: Numbers,
        caution: float = 1,
    ) -> None:
        """`threshold` is the checkpoint's own, and `ngram_logits` are zeros where it has none."""
        self._exits, self._threshold, self._caution = exits, threshold, caution
        self._swears, self._ngram_logits = swears, ngram_logits
        self._gate_logits = np.zeros((len(swears), len(exits)))
        self._index = 0
        self.waiting = np.arange(len(swears))
        self.scores = np.zeros(ngram_logits.shape)
        """The second stage's are zero where the gate stopped a text."""
        self.exit_taken = np.zeros(len(swears), np.intp)

    def gate(self, logits: Numbers, hof_from: float) -> Rows:
        """The places, among the waiting rows, of those that need the second stage now."""
        if not np.isfinite(logits).all():
            raise FloatingPointError("The network returned a score that is not a number.")
        rows, here = self.waiting, self._exits[self._index]
        self._gate_logits[rows, self._index] = logits
        log_odds = here.log_odds(self._gate_logits[rows])
        self.scores[rows, 0] = sigmoid(log_odds)
        lead = gate_lead(log_odds, self._threshold, self._swears[rows])
        self._stops = self._beyond(-lead, here.harmless_margin) | (here is self._exits[-1])
        is_surely_hof = self._beyond(lead, here.abusive_margin)
        is_hof = (self.scores[rows, 0] >= hof_from - _ROUNDING) | self._swears[rows]
        self._passed = np.flatnonzero((self._stops & is_hof) | is_surely_hof)
        return self._passed

    def second_stage(self, logits: Numbers) -> Rows:
        """The places, among the waiting rows, of those that go on to the next exit."""
        rows, here = self.waiting[self._passed], self._exits[self._index]
        self.scores[rows, 1:] = here.second_stage(self._ngram_logits[rows, 1:], logits)
        lead = second_stage_lead(with_swearing(self.scores[rows], self._swears[rows]))
        is_unsure = lead < self._caution * here.second_stage_margin
        self._stops[self._passed] |= ~is_unsure
        going_on = np.flatnonzero(~self._stops)
        self.waiting, self._index = self.waiting[going_on], self._index + 1
        self.scores[self.waiting, 1:], self.exit_taken[self.waiting] = 0, self._index
        return going_on

    def _beyond(self, lead: Numbers, margin: float | None) -> Mask:
        return lead > (np.inf if margin is None else self._caution * margin)


def gate_lead(log_odds: Numbers, threshold: float, swears: Mask) -> Numbers:
    """How far above the threshold each text lies. A listed swear word leaves no doubt."""
    return np.where(swears, np.inf, log_odds - logit(np.array(threshold)))
