"""The network, defined once. The CPU engine runs its export, the GPU engine the module itself."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from hasoc_infer.checkpoint import Architecture
from hasoc_infer.prediction import ABUSES


class Network(nn.Module):
    """An encoder, and two heads that read its text, emoji and hashtag vectors side by side."""

    def __init__(
        self,
        architecture: Architecture,
        encoder: PreTrainedModel,
        frozen_copy: PreTrainedModel | None = None,
        word2vec_width: int = 0,
        dropout: float = 0.0,
    ) -> None:
        super().__init__()
        self.architecture = architecture
        self.encoder = encoder
        self.frozen_copy = frozen_copy
        hidden: int = encoder.config.hidden_size
        text_width = 2 * hidden if architecture.pooling == "mean+max" else hidden
        widths = {"encoder": text_width, "word2vec": word2vec_width, "frozen-copy": hidden, None: 0}
        self.emoji_width = widths[architecture.emoji]
        self.hashtag_width = widths[architecture.hashtags]
        self.width = text_width + self.emoji_width + self.hashtag_width
        self.gate = head(self.width, architecture.head_width, 1, dropout)
        self.category = head(self.width, architecture.head_width, len(ABUSES), dropout)

    def encode(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        return _pool(self.encoder, self.architecture.pooling, ids, mask)

    def encode_frozen(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        assert self.frozen_copy is not None
        return _pool(self.frozen_copy, "mean", ids, mask)


class Ensemble(nn.Module):
    """What a checkpoint holds: one network or several, whose probabilities are averaged.

    Vectors have the shape (rows, members, width).
    """

    def __init__(self, networks: Sequence[Network]) -> None:
        super().__init__()
        self.members = nn.ModuleList(networks)
        self.networks = list(networks)

    def encode(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        return torch.stack([network.encode(ids, mask) for network in self.networks], 1)

    def encode_frozen(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        return torch.stack([network.encode_frozen(ids, mask) for network in self.networks], 1)

    def gate(self, features: Tensor) -> Tensor:
        logits = [network.gate(features[:, i]) for i, network in enumerate(self.networks)]
        return torch.cat(logits, 1).sigmoid().mean(1)

    def refine(self, features: Tensor) -> Tensor:
        logits = [network.category(features[:, i]) for i, network in enumerate(self.networks)]
        return torch.stack(logits, 1).softmax(2).mean(1)


def head(width: int, hidden: int, outputs: int, dropout: float) -> nn.Sequential:
    if not hidden:
        return nn.Sequential(nn.Dropout(dropout), nn.Linear(width, outputs))
    return nn.Sequential(
        nn.Linear(width, hidden), nn.ReLU(), nn.Dropout(dropout), nn.Linear(hidden, outputs)
    )


def _pool(encoder: PreTrainedModel, pooling: str, ids: Tensor, mask: Tensor | None) -> Tensor:
    """`mask` marks the real tokens, and is None where nothing is padded."""
    states: Tensor = encoder(input_ids=ids, attention_mask=mask).last_hidden_state.float()
    if pooling == "first":
        return states[:, 0]
    if mask is None:
        mean, unpadded = states.mean(1), states
    else:
        real = mask.unsqueeze(2)
        mean = (states * real).sum(1) / real.sum(1)
        unpadded = states.masked_fill(~real, -torch.inf)
    return mean if pooling == "mean" else torch.cat([mean, unpadded.amax(1)], 1)
