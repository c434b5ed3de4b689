"""The gate learns from every row; the second stage only from abuse of a known kind."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from training.data import Example
from training.recipe import Recipe
from training.targets import targets_of

_EARLY_WEIGHT = 0.4


class TwoStageLoss:
    def __init__(self, examples: Sequence[Example], recipe: Recipe, device: torch.device) -> None:
        targets = torch.tensor(targets_of(examples, balanced=recipe.balance == "weights")).to(
            device
        )
        hof, abuses, smoothing = targets[:, 0], targets[:, 1:], recipe.label_smoothing
        self._hof = hof * (1 - smoothing) + smoothing / 2
        self._abuses = abuses * (1 - smoothing) + smoothing * abuses.mean(1, keepdim=True)

    def __call__(self, logits: Tensor, rows: list[int]) -> Tensor:
        """`logits` has the shape (rows, legs, scores). Early legs also learn from the last."""
        hof, abuses = self._hof[rows], self._abuses[rows]
        *early, last = logits.float().unbind(1)
        loss = _cross_entropy(last, hof, abuses)
        chance, shares = last[:, 0].detach().sigmoid(), last[:, 1:].detach().softmax(1)
        hof, abuses = (hof + chance) / 2, (abuses + chance[:, None] * shares) / 2
        for leg in early:
            loss = loss + _EARLY_WEIGHT * _cross_entropy(leg, hof, abuses)
        return loss


def _cross_entropy(logits: Tensor, hof: Tensor, abuses: Tensor) -> Tensor:
    gate = binary_cross_entropy_with_logits(logits[:, 0], hof)
    return gate - (abuses * logits[:, 1:].log_softmax(1)).sum(1).mean()
