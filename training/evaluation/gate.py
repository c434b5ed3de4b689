"""How far the gate's scores can be trusted, threshold by threshold. Shares are in percent."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

REALISTIC_SHARE = 0.02
_BINS = 10


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float
    precision: float
    recall: float
    false_alarms: float
    precision_at_2_percent: float
    """The precision that these two rates give on a stream with 2% abuse."""


@dataclass(frozen=True)
class CalibrationBin:
    mean_score: float
    share_hof: float
    rows: int


@dataclass(frozen=True)
class GateReport:
    at_threshold: OperatingPoint | None
    curve: list[OperatingPoint]
    calibration: list[CalibrationBin]
    calibration_error: float
    """The mean gap between score and share of HOF over ten equal bins, from 0 to 1."""


def judge_gate(
    is_hof: NDArray[np.bool_], scores: NDArray[np.float64], threshold: float
) -> GateReport:
    points = [_point(is_hof, scores, step / 20) for step in range(1, 20)]
    bin_of = np.minimum((scores * _BINS).astype(int), _BINS - 1)
    bins = [
        CalibrationBin(float(scores[own].mean()), float(is_hof[own].mean()), int(own.sum()))
        for own in (bin_of == number for number in np.unique(bin_of))
    ]
    error = sum(abs(b.mean_score - b.share_hof) * b.rows for b in bins) / len(scores)
    return GateReport(_point(is_hof, scores, threshold), [p for p in points if p], bins, error)


def _point(
    is_hof: NDArray[np.bool_], scores: NDArray[np.float64], threshold: float
) -> OperatingPoint | None:
    flagged = scores >= threshold
    if not flagged.any():
        return None
    recall, false_alarms = float(flagged[is_hof].mean()), float(flagged[~is_hof].mean())
    hits, misfires = REALISTIC_SHARE * recall, (1 - REALISTIC_SHARE) * false_alarms
    shares = (float(is_hof[flagged].mean()), recall, false_alarms, hits / (hits + misfires))
    return OperatingPoint(threshold, *(100 * share for share in shares))
