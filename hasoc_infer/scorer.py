"""Take windows of text down the cascade: n-grams, then leg by leg until the gate is sure."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from hasoc_infer.cascade import Numbers, logit, second_stage_logits, sigmoid
from hasoc_infer.checkpoint import NGRAMS, Checkpoint, Manifest
from hasoc_infer.engines.base import Engine, Floats, Rows
from hasoc_infer.inputs import Input, InputMaker, Window
from hasoc_infer.ngrams import Ngrams, spelt_out
from hasoc_infer.prediction import ABUSES
from hasoc_infer.stopwatch import Stopwatch
from hasoc_infer.vectors import SideVectors

# Scores are rounded before they meet the threshold.
_ROUNDING = 1e-4


class Scorer:
    def __init__(
        self,
        checkpoint: Checkpoint,
        engine: Engine,
        maker: InputMaker,
        side_vectors: SideVectors,
        timed: Stopwatch,
    ) -> None:
        self._manifest = manifest = checkpoint.manifest
        self._engine, self._maker = engine, maker
        self._side_vectors, self._timed = side_vectors, timed
        has_ngrams = NGRAMS in manifest.checksums
        self._ngrams = Ngrams.load(checkpoint.folder / NGRAMS) if has_ngrams else None
        self.stops: Counter[int] = Counter(dict.fromkeys(manifest.depths, 0))
        """Windows scored, by the number of encoder layers that they took."""

    @property
    def mean_layers(self) -> float:
        return sum(depth * n for depth, n in self.stops.items()) / max(self.stops.total(), 1)

    def score(
        self, windows: Sequence[tuple[Input, Window]], threshold: float, caution: float
    ) -> Numbers:
        """A row of scores per window. The second stage's are zero where the gate stops it."""
        thresholds = np.array([0 if item.swears else threshold for item, _ in windows])
        tally = _Tally(self._manifest, thresholds, caution)
        if self._ngrams:
            with self._timed("ngrams"):
                logits = self._ngrams.logits([spelt_out(w.text, i.emojis) for i, w in windows])
                tally.from_ngrams = logits[:, 1:]
                tally.hear(logits[:, 0], lambda passed: logits[passed, 1:])
        if unsure := [windows[row] for row in tally.unsure.tolist()]:
            self._ask_the_encoder(unsure, tally)
        self.stops.update(dict(zip(self._manifest.depths, tally.stopped, strict=False)))
        return tally.scores

    def _ask_the_encoder(self, windows: Sequence[tuple[Input, Window]], tally: "_Tally") -> None:
        with self._timed("vectors"):
            side = self._side_vectors.of([item for item, _ in windows])
        with self._timed("tokenize"):
            ids = [window.ids or self._maker.tokens(window.text) for _, window in windows]
        with self._timed("encode"):
            encoded = self._engine.encode(ids)
        for leg in range(self._manifest.architecture.legs):
            with self._timed("heads"):
                features = np.concatenate([encoded.vectors, side], axis=2)
                log_odds = logit(self._engine.gate(features, leg))
                going_on = tally.hear(log_odds, partial(self._refine, features, leg))
            if not len(going_on):
                break
            with self._timed("encode"):
                side, encoded = side[going_on], encoded.deeper(going_on)

    def _refine(self, features: Floats, leg: int, passed: Rows) -> Numbers:
        return second_stage_logits(self._engine.refine(features[passed], leg))


class _Tally:
    """The opinions on a batch so far, and the scores of the windows that have stopped."""

    def __init__(self, manifest: Manifest, thresholds: Numbers, caution: float) -> None:
        self._steps, self._own_threshold = manifest.steps, manifest.threshold
        self._thresholds, self._caution = thresholds, caution
        size, second_stage = len(thresholds), len(ABUSES) + manifest.architecture.threats
        self._opinions = np.zeros((size, len(self._steps)))
        self.from_ngrams: Numbers = np.zeros((size, second_stage))
        self.scores = np.zeros((size, 1 + second_stage))
        self.unsure = np.arange(size)
        self.stopped: list[int] = []

    def hear(self, opinion: Numbers, refine: Callable[[Rows], Numbers]) -> Rows:
        """Take the next step's opinion on the unsure windows; give the places of those still so."""
        level, rows = len(self.stopped), self.unsure
        if not np.isfinite(opinion).all():
            raise FloatingPointError("The network returned a score that is not a number.")
        step, is_last = self._steps[level], level == len(self._steps) - 1
        self._opinions[rows, level] = opinion
        log_odds = step.log_odds(self._opinions[rows])
        self.scores[rows, 0] = chances = sigmoid(log_odds)
        stops = step.is_sure(log_odds, self._own_threshold, self._caution) | is_last
        if len(passed := np.flatnonzero(stops & (chances >= self._thresholds[rows] - _ROUNDING))):
            shares = step.second_stage(self.from_ngrams[rows[passed]], refine(passed))
            self.scores[rows[passed], 1:] = shares
        self.stopped.append(int(stops.sum()))
        self.unsure = rows[~stops]
        return np.flatnonzero(~stops)
