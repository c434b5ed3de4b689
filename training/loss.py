"""The gate learns from every row; the second stage only from abuse of a known kind."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from hasoc_infer.network import Network
from hasoc_infer.prediction import ABUSES
from training.data import Example
from training.recipe import Recipe


class TwoStageLoss:
    def __init__(self, examples: Sequence[Example], recipe: Recipe, device: torch.device) -> None:
        targets = torch.tensor(np.array([_target(e) for e in examples], np.float32), device=device)
        hof, abuses, smoothing = targets[:, 0], targets[:, 1:], recipe.label_smoothing
        self._hof = hof * (1 - smoothing) + smoothing / 2
        self._abuses = abuses * (1 - smoothing) + smoothing * abuses.mean(1, keepdim=True)
        if recipe.balance == "weights":
            counts = 1 + abuses.sum(0)
            self._abuses *= (counts.mean() / counts).sqrt()

    def __call__(self, network: Network, features: Tensor, rows: list[int]) -> Tensor:
        gate = binary_cross_entropy_with_logits(network.gate(features)[:, 0], self._hof[rows])
        log_shares: Tensor = network.category(features).log_softmax(1)
        return gate - (self._abuses[rows] * log_shares).sum(1).mean()


def _target(example: Example) -> np.ndarray:
    """The chance of HOF, then of each abuse. A label and the teachers count equally."""
    opinions: list[list[float]] = []
    if example.task1:
        opinions.append([example.task1 == "HOF", *(example.abuse == i for i in range(len(ABUSES)))])
    if example.taught:
        hof, *shares = example.taught
        opinions.append([hof, *(hof * share for share in shares)])
    mean: np.ndarray = np.mean(opinions, axis=0)
    return mean
