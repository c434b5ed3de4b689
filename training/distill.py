"""Give examples their teachers' scores, for a student to learn from."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hasoc_infer import Classifier
from hasoc_infer.engines.base import Floats
from hasoc_infer.prediction import ABUSES
from training.data import Example
from training.fit import Workshop

_TEXTS_AT_ONCE = 256
_SCORES = 1 + len(ABUSES)


def taught(
    examples: Sequence[Example], teachers: Sequence[str], workshop: Workshop
) -> list[Example]:
    """The examples, each with the mean of the teachers' scores."""
    texts = [example.text for example in examples]
    # At threshold 0 the second stage scores every text.
    loaded = [Classifier.load(name, device=workshop.device, threshold=0) for name in teachers]
    mean = np.mean([_scores(teacher, texts, workshop) for teacher in loaded], axis=0)
    return [replace(e, taught=tuple(own)) for e, own in zip(examples, mean.tolist(), strict=True)]


def _scores(teacher: Classifier, texts: Sequence[str], workshop: Workshop) -> Floats:
    saved = workshop.state_file((teacher.checkpoint.fingerprint, texts), ".scores")
    scores = np.zeros((len(texts), _SCORES), np.float32)
    done = 0
    if saved and saved.exists():
        earlier = np.fromfile(saved, np.float32)
        done = len(earlier) // _SCORES
        scores[:done] = earlier[: done * _SCORES].reshape(-1, _SCORES)
    title = f"Asking {teacher.checkpoint.manifest.name}"
    bar = workshop.progress.add_task(title, total=len(texts), completed=done)
    for start in range(done, len(texts), _TEXTS_AT_ONCE):
        predictions = teacher.classify(texts[start : start + _TEXTS_AT_ONCE])
        for row, prediction in enumerate(predictions, start):
            if prediction.category_scores:
                scores[row] = prediction.hof_score, *prediction.category_scores.values()
        if saved:
            scores[: start + len(predictions)].tofile(saved)
        workshop.progress.advance(bar, len(predictions))
    workshop.progress.remove_task(bar)
    return scores
