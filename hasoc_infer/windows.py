"""Make one score from the scores of a long text's windows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hasoc_infer.cascade import Numbers

# Each further window is a further chance of a false alarm, so the odds shrink with their number.
_DISCOUNT = 0.4


def strongest_window(
    scores: Numbers, counts: Sequence[int]
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """For texts of `counts` windows each: the row of each one's top window, and its score."""
    sizes = np.array(counts)
    rows = sizes.cumsum() - sizes
    for text in np.flatnonzero(sizes > 1):
        rows[text] += scores[rows[text] : rows[text] + sizes[text]].argmax()
    top = scores[rows].astype(np.float64)
    return rows, top / (top + (1 - top) * sizes**_DISCOUNT)
