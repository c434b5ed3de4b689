"""Make one score from the scores of a long text's windows."""

from collections.abc import Sequence

import numpy as np

from hasoc_infer.arrays import Numbers
from hasoc_infer.prediction import THREAT

# Each further window is a further chance of a false alarm, so the odds shrink with their number.
_DISCOUNT = 0.4
# A window that scores less is no real chance of one, and counts only in part.
_DOUBTFUL = 0.1


def join_windows(scores: Numbers, counts: Sequence[int]) -> Numbers:
    """For texts of `counts` windows each: the top window's scores, and the worst threat of any."""
    sizes, hof = np.array(counts), scores[:, 0]
    starts = sizes.cumsum() - sizes
    joined: Numbers = scores[starts]
    for text in np.flatnonzero(sizes > 1):
        own = scores[starts[text] : starts[text] + sizes[text]]
        joined[text] = own[own[:, 0].argmax()]
        joined[text, THREAT] = own[:, THREAT].max(0)
    top, chances = joined[:, 0], np.add.reduceat(np.minimum(hof / _DOUBTFUL, 1), starts).clip(1)
    joined[:, 0] = top / (top + (1 - top) * chances**_DISCOUNT)
    return joined
