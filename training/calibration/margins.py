"""How sure a text must be to stop at each exit."""

from collections.abc import Sequence

import numpy as np

from hasoc_infer.arrays import Numbers
from hasoc_infer.prediction import SHARES, THREAT
from hasoc_infer.scoring.exits import Exit

_GATE_MARGINS = np.geomspace(0.3, 20, 120).round(3)
_SECOND_STAGE_MARGINS = (0, 0.25, 0.5, 0.75, 1, 1.5, 2, 2.5, 3, 4)


def regret(early: Numbers, final: Numbers, threshold: float) -> Numbers:
    """How much likelier the early label is to be wrong, going by the final scores."""
    says_hof, chance, threat = early[:, 0] >= threshold, final[:, 0], final[:, THREAT]
    chosen = final[np.arange(len(final)), 1 + early[:, SHARES].argmax(1)]
    of_category = chance * (final[:, SHARES].max(1) - chosen)
    of_threat = np.where((early[:, THREAT] >= 0.5) != (threat >= 0.5), abs(2 * threat - 1), 0)
    of_second_stage = np.where(says_hof, np.maximum(of_category, of_threat.sum(1)), 0)
    return np.where(says_hof != (chance >= threshold), 2 * abs(chance - threshold), of_second_stage)


def with_margins(
    exits: Sequence[Exit],
    leads: Sequence[tuple[Numbers, Numbers]],
    losses: Numbers,
    depths: Sequence[int],
) -> tuple[Exit, ...]:
    """From the last exit back: stop the rows for which going on costs more than it is worth.

    `leads` holds the gate's and the second stage's per exit, and `losses` the price of stopping.
    """
    changed, cost = list(exits), np.full(losses.shape[1], float(depths[-1]))
    for index in reversed(range(len(exits) - 1)):
        (gate, second_stage), if_stopped = leads[index], depths[index] + losses[index]
        savings = cost - if_stopped
        _, harmless = _best_margin(-gate, savings)
        (_, abusive), second = max(
            (
                (_best_margin(gate, np.where(second_stage >= margin, savings, 0)), margin)
                for margin in _SECOND_STAGE_MARGINS
            ),
            key=lambda candidate: candidate[0][0],
        )
        stops = (-gate > (harmless or np.inf)) | (
            (gate > (abusive or np.inf)) & (second_stage >= second)
        )
        cost = np.where(stops, if_stopped, cost)
        margins = {
            "harmless_margin": harmless,
            "abusive_margin": abusive,
            "second_stage_margin": second,
        }
        changed[index] = exits[index].model_copy(update=margins)
    return tuple(changed)


def _best_margin(leads: Numbers, savings: Numbers) -> tuple[float, float | None]:
    """The most that a margin saves, and the widest that does. None where none saves anything."""
    by_band = np.bincount(_GATE_MARGINS.searchsorted(leads), savings, len(_GATE_MARGINS) + 1)
    widest_first = by_band[:0:-1].cumsum()
    if (best := float(widest_first.max())) <= 0:
        return 0, None
    return best, float(_GATE_MARGINS[::-1][widest_first.argmax()])
