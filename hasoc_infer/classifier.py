"""Texts in, predictions out: preprocess, recall what is known, score the rest."""

import logging
import math
import threading
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from cachetools import LRUCache

from hasoc_infer.cascade import with_swearing
from hasoc_infer.checkpoint import Checkpoint
from hasoc_infer.engines import open_engine
from hasoc_infer.engines.base import Engine
from hasoc_infer.errors import HasocError
from hasoc_infer.inputs import NOTHING, Input, InputMaker, Window
from hasoc_infer.languages import is_foreign_script, is_foreign_tag, primary_language
from hasoc_infer.portions import portions
from hasoc_infer.posts import check_length
from hasoc_infer.prediction import Flag, Prediction
from hasoc_infer.scorer import Scorer
from hasoc_infer.stopwatch import Stopwatch
from hasoc_infer.vectors import SideVectors
from hasoc_infer.windows import join_windows

log = logging.getLogger(__name__)

Scores = tuple[float, ...]

_CHARACTERS_AT_ONCE = 64_000
# A row of vectors and scores takes about as much memory as this many characters.
_ROW_SIZE = 16
_REMEMBERED_CHARACTERS = 8_000_000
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
        self.checkpoint = checkpoint
        self.engine = engine
        self.threshold = checkpoint.manifest.threshold if threshold is None else threshold
        if not 0 <= self.threshold <= 1:
            raise HasocError(f"The threshold must lie between 0 and 1, not {threshold}.")
        if not caution >= 0:
            raise HasocError(f"The caution must be 0 or more, not {caution}.")
        self._caution = caution
        self._timed = Stopwatch()
        self.stage_seconds = self._timed.seconds
        self._maker = InputMaker.of(checkpoint)
        self.side_vectors = SideVectors(checkpoint, self._maker, engine, redis_url)
        self.scorer = Scorer(checkpoint, engine, self._maker, self.side_vectors, self._timed)
        # Retweets repeat a text. An entry is charged for its text plus its own overhead.
        self._recent: LRUCache[Input, tuple[Scores, int]] = LRUCache(
            _REMEMBERED_CHARACTERS, lambda entry: entry[1] + 300
        )
        self._lock = threading.Lock()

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
            scores = self._recall_or_score(inputs)
        tags = [None] * len(inputs) if languages is None else languages
        return [
            Prediction.of(scores[item], self._flags(item, tag))
            for item, tag in zip(inputs, tags, strict=True)
        ]

    def self_test(self) -> None:
        """Take a text through every step. Warms the engine, and raises if it is broken."""
        # New each time, so that no cache can answer for it.
        self.classify([f"good morning {time.time_ns()}"])
        with self._lock:
            self._score(
                [Input("good morning", (), ("good morning",))], threshold=0, caution=math.inf
            )

    def _recall_or_score(self, inputs: Sequence[Input]) -> dict[Input, Scores]:
        scores = {item: self._recent[item][0] for item in inputs if item in self._recent}
        scores[NOTHING] = (0.0,)
        new = [item for item in dict.fromkeys(inputs) if item not in scores]
        for chunk in portions(new, _input_size, _CHARACTERS_AT_ONCE):
            for item, result in zip(
                chunk, self._score(chunk, self.threshold, self._caution), strict=True
            ):
                scores[item] = result
                self._recent[item] = (result, _input_size(item) + 40 * len(item.emojis))
        return scores

    def _score(self, inputs: Sequence[Input], threshold: float, caution: float) -> list[Scores]:
        with self._timed("tokenize"):
            each = [self._maker.windows(item.text) for item in inputs]
        windows = [(item, w) for item, own in zip(inputs, each, strict=True) for w in own]
        scores = np.concatenate(
            [
                self.scorer.score(portion, threshold, caution)
                for portion in portions(windows, _window_size, _CHARACTERS_AT_ONCE)
            ]
        )
        scores = join_windows(scores, [len(own) for own in each])
        scores = with_swearing(scores, np.array([item.swears for item in inputs]))
        rows = scores.round(_DECIMALS).tolist()
        return [tuple(row if row[0] >= threshold else row[:1]) for row in rows]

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


def _input_size(item: Input) -> int:
    return _ROW_SIZE + len(item.text) + sum(map(len, item.emojis))


def _window_size(pair: tuple[Input, Window]) -> int:
    item, window = pair
    characters = max(len(window.text), 3 * len(window.ids or ()))
    return _ROW_SIZE + characters + sum(map(len, item.emojis))
