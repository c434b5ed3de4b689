"""Choose the gate's threshold on validation rows."""

from collections.abc import Sequence

import numpy as np

from hasoc_infer.arrays import Numbers
from training.data.examples import Example
from training.evaluation.metrics import decide, overall_f1

_CANDIDATES = np.linspace(0.2, 0.8, 25)


def best_threshold(examples: Sequence[Example], probabilities: Numbers) -> float:
    """The top of a parabola through the scores, since the scores' own peak is mostly noise."""
    scores = [overall_f1(examples, decide(probabilities, t)) for t in _CANDIDATES]
    smooth = np.polyval(np.polyfit(_CANDIDATES, scores, 2), _CANDIDATES)
    return round(float(np.clip(_CANDIDATES[smooth.argmax()], 0.3, 0.7)), 3)
