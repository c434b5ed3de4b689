"""Arithmetic on rows of scores: HOF, each category given HOF, then a threat if that is known."""

import numpy as np

from hasoc_infer.arrays import Mask, Numbers
from hasoc_infer.prediction import HOF_CATEGORIES, SHARES, THREAT

_CERTAIN = 1e-7
# The least score of a text with a listed swear word. The model ranks those above it.
_SWEARING = 0.8
_ONLY_PROFANE = np.array([category == "PRFN" for category in HOF_CATEGORIES])


def with_swearing(scores: Numbers, swears: Mask) -> Numbers:
    """A listed swear word makes a text HOF. What the model does not see in it counts as PRFN."""
    seen, raised = scores[swears, :1], scores.copy()
    raised[swears, :1] = _SWEARING + (1 - _SWEARING) * seen
    raised[swears, SHARES] = seen * scores[swears, SHARES] + (1 - seen) * _ONLY_PROFANE
    return raised


def second_stage_lead(scores: Numbers) -> Numbers:
    """How far the category, and the call on a threat, are from changing. In log-odds."""
    ranked = log_shares(np.sort(scores[:, SHARES]))
    leads = np.column_stack([ranked[:, -1] - ranked[:, -2], abs(logit(scores[:, THREAT]))])
    return np.asarray(leads.min(1))


def second_stage_logits(chances: Numbers) -> Numbers:
    shares, threat = np.hsplit(chances, [len(HOF_CATEGORIES)])
    return np.hstack([log_shares(shares), logit(threat)])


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
