"""Make one score from the scores of a long text's windows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hasoc_infer.cascade import Numbers

# Each further window is a further chance of a false alarm, so the odds shrink with their number.
_DISCOUNT = 0.4
# A window that scores less is no real chance of one, and counts only in part.
_DOUBTFUL = 0.1


def strongest_window(
    scores: Numbers, counts: Sequence[int]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """For texts of `counts` windows each: the row of each one's top window, and its score."""
    sizes = np.array(counts)
    starts = sizes.cumsum() - sizes
    rows = starts.copy()
    for text in np.flatnonzero(sizes > 1):
        rows[text] += scores[rows[text] : rows[text] + sizes[text]].argmax()
    top = scores[rows].astype(np.float64)
    chances = np.add.reduceat(np.minimum(scores / _DOUBTFUL, 1), starts).clip(1)
    return rows, top / (top + (1 - top) * chances**_DISCOUNT)
