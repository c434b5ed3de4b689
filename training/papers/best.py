"""The last step of the `best` recipe, which spends nothing on speed."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import uniform_filter

from hasoc_infer.arrays import Numbers
from training.calibration.calibrate import Calibration
from training.data.examples import Example
from training.evaluation.metrics import decide, overall_f1
from training.fit import Fitted
from training.tasks import judged

log = logging.getLogger(__name__)

_OFFSETS = np.linspace(-1, 1, 9)


def tuned_for_f1(fitted: Fitted) -> Fitted:
    """No text leaves early, and the categories are offset as suits the validation rows."""
    model, examples = fitted.model, [example for example, _ in fitted.rows]
    swears = np.array([item.swears for _, item in fitted.rows])
    no_margins = {"harmless_margin": None, "abusive_margin": None}
    *earlier, last = (own.model_copy(update=no_margins) for own in model.exits)

    def chances() -> Numbers:
        return Calibration((*earlier, last), model.threshold).replay(fitted.logits, swears)[0]

    offsets = category_offsets(examples, chances(), model.threshold)
    log.info("The threshold is %s, and the categories' offsets are %s.", model.threshold, offsets)
    bias = tuple(np.add(last.category_bias, offsets).round(4).tolist())
    last = last.model_copy(update={"category_bias": bias})
    return replace(
        fitted,
        model=replace(model, cascade=(*earlier, last)),
        validation=judged(None, examples, chances(), model.threshold),
        mean_layers=model.depths[-1],
    )


def category_offsets(
    examples: Sequence[Example], chances: Numbers, threshold: float
) -> tuple[float, float, float]:
    """For the logits of HATE, OFFN and PRFN. Zeros, unless others score better."""

    def score(hate: float, offensive: float) -> float:
        return overall_f1(examples, decide(chances * np.exp([0, hate, offensive, 0]), threshold))

    scores = np.array([[score(hate, offensive) for offensive in _OFFSETS] for hate in _OFFSETS])
    # The scores' own peak is mostly noise.
    smooth = uniform_filter(scores, size=3, mode="nearest")
    hate, offensive = _OFFSETS[list(np.unravel_index(smooth.argmax(), smooth.shape))].tolist()
    return (hate, offensive, 0) if score(hate, offensive) > score(0, 0) else (0, 0, 0)
