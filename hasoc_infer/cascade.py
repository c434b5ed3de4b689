"""Blend the opinions on a text into scores, and tell when they are sure enough to stop.

A cascade has one step for the n-grams, if the checkpoint has them, then one per encoder leg.
"""

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from hasoc_infer.prediction import ABUSES, SHARES

Numbers = NDArray[np.floating]

_CERTAIN = 1e-7
# The least score of a text with a listed swear word. The model ranks those above it.
_SWEARING = 0.8
_ONLY_PROFANE = np.array([abuse == "PRFN" for abuse in ABUSES])


class Step(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    gate_weights: tuple[float, ...]
    """For the log-odds of each opinion so far."""
    gate_bias: float = 0.0
    category_weights: tuple[float, float] = (0.0, 1.0)
    """For the n-grams' category logits, and for this leg's."""
    category_bias: tuple[float, ...] = (0.0,) * len(ABUSES)
    threat_weights: tuple[float, float] = (0.0, 1.0)
    """For the n-grams' log-odds of a threat, and for this leg's."""
    threat_bias: float = 0.0
    harmless_margin: float | None = None
    """A text stops here if its log-odds lie this far below the checkpoint's threshold."""
    abusive_margin: float | None = None
    """Or this far above it."""

    def log_odds(self, opinions: Numbers) -> Numbers:
        heard = opinions[:, : len(self.gate_weights)]
        return np.asarray((heard * self.gate_weights).sum(1) + self.gate_bias)

    def second_stage(self, from_ngrams: Numbers, from_leg: Numbers) -> Numbers:
        """The blend of two sets of second-stage logits, as probabilities."""
        abuses = len(ABUSES)
        both = np.stack([from_ngrams, from_leg], axis=2)
        shares = softmax(both[:, :abuses] @ self.category_weights + np.array(self.category_bias))
        threat = sigmoid(both[:, abuses:] @ self.threat_weights + self.threat_bias)
        return np.hstack([shares, threat])

    def is_sure(self, log_odds: Numbers, threshold: float, caution: float = 1) -> NDArray[np.bool_]:
        lead = log_odds - logit(np.array(threshold))
        sure = np.zeros(len(lead), np.bool_)
        if self.harmless_margin is not None:
            sure |= -lead > caution * self.harmless_margin
        if self.abusive_margin is not None:
            sure |= lead > caution * self.abusive_margin
        return sure


def plain_cascade(steps: int) -> tuple[Step, ...]:
    """No text stops early, and the last leg's scores stand as they are."""
    return tuple(Step(gate_weights=(*[0.0] * earlier, 1.0)) for earlier in range(steps))


def second_stage_logits(chances: Numbers) -> Numbers:
    return np.hstack([log_shares(chances[:, : len(ABUSES)]), logit(chances[:, len(ABUSES) :])])


def with_swearing(scores: Numbers, swears: NDArray[np.bool_]) -> Numbers:
    """A listed swear word makes a text HOF. What the model does not see in it counts as PRFN."""
    seen, raised = scores[swears, :1], scores.copy()
    raised[swears, :1] = _SWEARING + (1 - _SWEARING) * seen
    raised[swears, SHARES] = seen * scores[swears, SHARES] + (1 - seen) * _ONLY_PROFANE
    return raised


def logit(chances: Numbers) -> Numbers:
    chances = chances.astype(np.float64).clip(_CERTAIN, 1 - _CERTAIN)
    return np.asarray(np.log(chances / (1 - chances)))


def log_shares(shares: Numbers) -> Numbers:
    return np.asarray(np.log(shares.clip(_CERTAIN)))


def sigmoid(log_odds: Numbers) -> Numbers:
    return np.asarray((1 + np.tanh(log_odds / 2)) / 2)


def softmax(logits: Numbers) -> Numbers:
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(powers / powers.sum(-1, keepdims=True))
