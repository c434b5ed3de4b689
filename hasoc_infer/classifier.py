"""Texts in, predictions out."""

import logging
import math
import threading
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from hasoc_infer.arrays import Numbers
from hasoc_infer.engines import open_engine
from hasoc_infer.engines.base import Engine
from hasoc_infer.errors import HasocError
from hasoc_infer.model.checkpoint import Checkpoint
from hasoc_infer.portions import portions
from hasoc_infer.posts import check_length
from hasoc_infer.prediction import Flag, Prediction
from hasoc_infer.scoring.cascade import Cascade
from hasoc_infer.scoring.ngrams import spelt_out
from hasoc_infer.scoring.recent import RecentScores, Scores
from hasoc_infer.scoring.scores import logit, second_stage_logits, with_swearing
from hasoc_infer.scoring.vectors import SideVectors
from hasoc_infer.scoring.windows import join_windows
from hasoc_infer.stopwatch import Stopwatch
from hasoc_infer.text.inputs import NOTHING, Input, InputMaker, Window
from hasoc_infer.text.languages import is_foreign_script, is_foreign_tag, primary_language

log = logging.getLogger(__name__)

_CHARACTERS_AT_ONCE = 64_000
_DECIMALS = 4


class Classifier:
    def __init__(
        self,
        checkpoint: Checkpoint,
        engine: Engine,
        *,
        threshold: float | None = None,
        caution: float = 1.0,
        redis_url: str | None = None,
    ) -> None:
        self.checkpoint, self.engine, self._caution = checkpoint, engine, caution
        self.threshold = checkpoint.manifest.threshold if threshold is None else threshold
        if not 0 <= self.threshold <= 1:
            raise HasocError(f"The threshold must lie between 0 and 1, not {threshold}.")
        if not caution >= 0:
            raise HasocError(f"The caution must be 0 or more, not {caution}.")
        self._maker, self._ngrams = InputMaker.of(checkpoint), checkpoint.ngrams()
        self.side_vectors = SideVectors(checkpoint, self._maker, engine, redis_url)
        self._recent, self._lock, self._timed = RecentScores(), threading.Lock(), Stopwatch()
        self.stage_seconds = self._timed.seconds
        self.stops: Counter[int] = Counter(dict.fromkeys(checkpoint.manifest.depths, 0))
        """Windows scored, by the number of encoder layers that they took."""

    @classmethod
    def load(
        cls,
        model: str | Path | None = None,
        *,
        device: str = "auto",
        threshold: float | None = None,
        caution: float = 1.0,
        redis_url: str | None = None,
        threads: int | None = None,
    ) -> "Classifier":
        """`model` is a checkpoint folder or a Hugging Face id; None is the bundled checkpoint."""
        checkpoint = Checkpoint.open(model)
        engine = open_engine(checkpoint, device, threads)
        log.info("Serving %s on %s in %s.", checkpoint.model_id, engine.device, engine.precision)
        return cls(checkpoint, engine, threshold=threshold, caution=caution, redis_url=redis_url)

    def classify(
        self, texts: Iterable[str], languages: Sequence[str | None] | None = None
    ) -> list[Prediction]:
        """One prediction per text. `languages` only sets the `unsupported_language` flag."""
        if isinstance(texts, str):
            raise TypeError("classify takes a list of texts, not one string.")
        with self._lock:
            with self._timed("preprocess"):
                inputs = [self._maker.prepare(check_length(text)) for text in texts]
            scores = self._recent.recall(inputs)
            unknown = [item for item in dict.fromkeys(inputs) if item not in scores]
            for new in portions(unknown, Input.size, _CHARACTERS_AT_ONCE):
                scores |= (fresh := self._score(new))
                self._recent.remember(fresh)
        tags = [None] * len(inputs) if languages is None else languages
        return [
            Prediction.of(scores[item], self._flags(item, tag))
            for item, tag in zip(inputs, tags, strict=True)
        ]

    def _score(self, inputs: Sequence[Input]) -> dict[Input, Scores]:
        with self._timed("tokenize"):
            each = [self._maker.windows(item) for item in inputs]
        windows = portions(chain(*each), Window.size, _CHARACTERS_AT_ONCE)
        scores = np.vstack([self._run_cascade(some, self._caution) for some in windows])
        scores = join_windows(scores, [len(own) for own in each])
        scores = with_swearing(scores, np.array([item.swears for item in inputs]))
        return {
            item: tuple(row if row[0] >= self.threshold else row[:1])
            for item, row in zip(inputs, scores.round(_DECIMALS).tolist(), strict=True)
        }

    def _run_cascade(self, windows: Sequence[Window], caution: float) -> Numbers:
        manifest, swears = self.checkpoint.manifest, np.array([w.of.swears for w in windows])
        logits = self._ngram_logits(windows)
        cascade = Cascade(manifest.cascade, manifest.threshold, swears, logits, caution)
        if self._ngrams:
            passed = cascade.gate(logits[:, 0], self.threshold)
            cascade.second_stage(logits[passed, 1:])
        if len(cascade.waiting):
            self._encode_until_sure([windows[row] for row in cascade.waiting.tolist()], cascade)
        self.stops.update(np.take(manifest.depths, cascade.exit_taken).tolist())
        return cascade.scores

    def _encode_until_sure(self, windows: Sequence[Window], cascade: Cascade) -> None:
        with self._timed("vectors"):
            side = self.side_vectors.of([window.of for window in windows])
        with self._timed("tokenize"):
            ids = [window.ids or self._maker.tokens(window.text) for window in windows]
        with self._timed("encode"):
            encoded = self.engine.encode(ids)
        for block in range(self.checkpoint.manifest.architecture.blocks):
            with self._timed("heads"):
                features = np.concatenate([encoded.vectors, side], axis=2)
                passed = cascade.gate(logit(self.engine.gate(features, block)), self.threshold)
                chances = self.engine.second_stage(features[passed], block)
                going_on = cascade.second_stage(second_stage_logits(chances))
            if not len(going_on):
                return
            with self._timed("encode"):
                side, encoded = side[going_on], encoded.deeper(going_on)

    def _ngram_logits(self, windows: Sequence[Window]) -> Numbers:
        if not self._ngrams:
            return np.zeros((len(windows), self.checkpoint.manifest.architecture.scores))
        with self._timed("ngrams"):
            return self._ngrams.logits([spelt_out(w.text, w.of.emojis) for w in windows])

    def _flags(self, item: Input, tag: str | None) -> tuple[Flag, ...]:
        manifest = self.checkpoint.manifest
        flags: tuple[Flag, ...] = ("no_text",) if item == NOTHING else ()
        if (
            is_foreign_tag(tag, manifest.languages)
            or is_foreign_script(item.text, manifest.scripts)
            or (item.is_foreign and primary_language(tag) is None)
        ):
            flags += ("unsupported_language",)
        return flags

    @property
    def mean_layers(self) -> float:
        return sum(depth * n for depth, n in self.stops.items()) / max(self.stops.total(), 1)

    def self_test(self) -> None:
        """Take a text through every part. Warms the engine, and raises if it is broken."""
        # New each time, so that no cache can answer for it.
        self.classify([f"good morning {time.time_ns()}"])
        with self._lock:
            # Swearing sends it through the second stage.
            probe = Input("good morning", (), ("good morning",), swears=True)
            self._run_cascade(self._maker.windows(probe), caution=math.inf)
