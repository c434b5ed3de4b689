"""An exit: where a text gets scores, and may stop. The n-grams are the first, if there are any."""

import numpy as np
from pydantic import BaseModel, ConfigDict

from hasoc_infer.arrays import Numbers
from hasoc_infer.prediction import HOF_CATEGORIES
from hasoc_infer.scoring.scores import sigmoid, softmax


class Exit(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    gate_weights: tuple[float, ...]
    """For the gate's logit at each exit so far."""
    gate_bias: float = 0.0
    category_weights: tuple[float, float] = (0.0, 1.0)
    """For the n-grams' category logits, and for this exit's."""
    category_bias: tuple[float, ...] = (0.0,) * len(HOF_CATEGORIES)
    threat_weights: tuple[float, float] = (0.0, 1.0)
    threat_bias: float = 0.0
    harmless_margin: float | None = None
    """A text stops here if its log-odds lie this far below the checkpoint's threshold."""
    abusive_margin: float | None = None
    """Or this far above it, if its second stage leads by the next margin too."""
    second_stage_margin: float = 0.0

    def log_odds(self, gate_logits: Numbers) -> Numbers:
        so_far = gate_logits[:, : len(self.gate_weights)]
        return np.asarray((so_far * self.gate_weights).sum(1) + self.gate_bias)

    def second_stage(self, from_ngrams: Numbers, own: Numbers) -> Numbers:
        """The blend of two sets of second-stage logits, as probabilities."""
        category, threat = np.hsplit(np.stack([from_ngrams, own], 2), [len(HOF_CATEGORIES)])
        shares = softmax((category * self.category_weights).sum(2) + np.array(self.category_bias))
        return np.hstack(
            [shares, sigmoid((threat * self.threat_weights).sum(2) + self.threat_bias)]
        )


def uncalibrated_exits(count: int) -> tuple[Exit, ...]:
    """No text stops early, and the last exit's scores stand as they are."""
    return tuple(Exit(gate_weights=(*[0.0] * earlier, 1.0)) for earlier in range(count))
