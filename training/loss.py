"""The gate learns from every row; the second stage only from abuse of a known kind."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from hasoc_infer.network import Network
from hasoc_infer.prediction import ABUSES
from training.data import Example
from training.recipe import Recipe

_UNKNOWN = -100


class TwoStageLoss:
    def __init__(self, examples: Sequence[Example], recipe: Recipe, device: torch.device) -> None:
        self._smoothing = recipe.label_smoothing
        self._is_hof = torch.tensor([float(e.task1 == "HOF") for e in examples], device=device)
        abuses = [_UNKNOWN if e.abuse is None else e.abuse for e in examples]
        self._abuse = torch.tensor(abuses, device=device)
        self._weights = None
        if recipe.balance == "weights":
            counts = torch.tensor(
                [1.0 + abuses.count(i) for i in range(len(ABUSES))], device=device
            )
            self._weights = (counts.mean() / counts).sqrt()

    def __call__(self, network: Network, features: Tensor, rows: list[int]) -> Tensor:
        target = self._is_hof[rows] * (1 - self._smoothing) + self._smoothing / 2
        gate = functional.binary_cross_entropy_with_logits(network.gate(features)[:, 0], target)
        category = functional.cross_entropy(
            network.category(features),
            self._abuse[rows],
            self._weights,
            ignore_index=_UNKNOWN,
            reduction="sum",
            label_smoothing=self._smoothing,
        )
        return gate + category / len(rows)
