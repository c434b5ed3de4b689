"""Fit the n-gram model: logistic regressions on one sparse matrix."""

from collections.abc import Sequence

import numpy as np
from scipy import optimize, sparse

from hasoc_infer.arrays import Numbers
from hasoc_infer.scoring.ngrams import BUCKETS, Ngrams, buckets_of, spelt_out
from hasoc_infer.text.inputs import Input
from training.data.targets import cross_entropy

_TEXTS_AT_ONCE = 4096
_PENALTY = 0.3
_ITERATIONS = 60


def blank_ngrams(inputs: Sequence[Input], scores: int) -> Ngrams:
    """No weights yet, but the rarity of each bucket among these texts."""
    distinct = list(dict.fromkeys(inputs))
    seen = sum(np.bincount(buckets_of(texts)[0], minlength=BUCKETS) for texts in _chunks(distinct))
    rarity = 1 + np.log((1 + len(distinct)) / (1 + seen))
    weights = np.zeros((BUCKETS + 1, scores), np.float32)
    return Ngrams(rarity.astype(np.float32), weights)


def fit_ngrams(start: Ngrams, inputs: Sequence[Input], targets: Numbers) -> Ngrams:
    """The penalty pulls toward the weights of `start`, so a model that is continued keeps them."""
    matrix = _matrix(start, inputs)
    before = matrix @ start.weights
    used = np.flatnonzero(np.bincount(matrix.indices))
    matrix = matrix[:, used]
    # Steps scaled to each column's curvature converge several times sooner.
    scale = (_PENALTY + 0.1 * matrix.power(2).sum(0))[:, None] ** -0.5

    def loss(flat: Numbers) -> tuple[float, Numbers]:
        change = flat.reshape(len(used), -1) * scale
        logits = (before + matrix @ change.astype(np.float32)).astype(np.float64)
        value, errors = cross_entropy(logits, targets)
        gradient = matrix.T @ errors.astype(np.float32) + _PENALTY * change
        return value + _PENALTY / 2 * (change**2).sum(), (gradient * scale).ravel()

    zeros = np.zeros(len(used) * start.weights.shape[1])
    options = {"maxiter": _ITERATIONS, "maxcor": 5, "ftol": 1e-5}
    best = optimize.minimize(loss, zeros, method="L-BFGS-B", jac=True, options=options).x
    weights = start.weights.copy()
    weights[used] += best.reshape(len(used), -1) * scale
    return Ngrams(start.rarity, weights)


def mean_ngrams(each: Sequence[Ngrams]) -> Ngrams | None:
    return Ngrams(each[0].rarity, np.mean([n.weights for n in each], axis=0)) if each else None


def ngram_logits(ngrams: Ngrams, inputs: Sequence[Input]) -> Numbers:
    return np.concatenate([ngrams.logits(texts) for texts in _chunks(inputs)])


def _chunks(inputs: Sequence[Input]) -> list[list[str]]:
    texts = [spelt_out(item.text, item.emojis) for item in inputs]
    return [texts[start : start + _TEXTS_AT_ONCE] for start in range(0, len(texts), _TEXTS_AT_ONCE)]


def _matrix(ngrams: Ngrams, inputs: Sequence[Input]) -> sparse.csr_array:
    """Its last column is all ones, for the bias."""
    parts = [sparse.csr_array(ngrams.features(t), (len(t), BUCKETS)) for t in _chunks(inputs)]
    ones = sparse.csr_array(np.ones((len(inputs), 1), np.float32))
    return sparse.hstack([sparse.vstack(parts), ones], format="csr")
