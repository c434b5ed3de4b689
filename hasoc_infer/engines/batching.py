"""Run a torch encoder over texts of mixed lengths with little padding."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from hasoc_infer.inputs import TokenIds

Encode = Callable[[Tensor, Tensor], Tensor]


def batches_by_length(lengths: Sequence[int], token_budget: int) -> Iterator[list[int]]:
    """Row numbers, longest first, in groups that hold at most `token_budget` padded tokens."""
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    start = 0
    while start < len(order):
        size = max(1, token_budget // lengths[order[start]])
        yield order[start : start + size]
        start += size


def encode_in_batches(
    encode: Encode, sequences: Sequence[TokenIds], token_budget: int, device: torch.device
) -> Tensor:
    """One vector per sequence, in the order given."""
    batches = list(batches_by_length([len(ids) for ids in sequences], token_budget))
    vectors = [encode(*_pad([sequences[row] for row in rows], device)) for rows in batches]
    return torch.cat(vectors)[np.argsort(np.concatenate(batches))]


def _pad(sequences: Sequence[TokenIds], device: torch.device) -> tuple[Tensor, Tensor]:
    lengths = np.array([len(ids) for ids in sequences])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, np.int64)
    ids[mask] = np.concatenate(sequences)
    return torch.from_numpy(ids).to(device), torch.from_numpy(mask).to(device)
