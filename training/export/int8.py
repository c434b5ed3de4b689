"""Int8 stand-ins for an encoder's layers. They are only traced and saved, never run."""

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

# Without VNNI, x86 adds pairs of int8 products in 16 bits; this range cannot overflow them.
_LINEAR_RANGE = 63
_EMBEDDING_RANGE = 127


class Int8Linear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        rows, scale = _quantise_rows(layer.weight, _LINEAR_RANGE)
        self.int8_columns = nn.Buffer(rows.T.contiguous())
        self.scale = nn.Buffer(scale)
        self.bias = layer.bias

    def forward(self, states: Tensor) -> Tensor:
        inputs, outputs = self.int8_columns.shape
        if inputs == outputs:
            return self._product(states, self.bias)
        # In the feed-forward layers a few tokens have huge activations. Under one int8 scale they
        # would drown the others, so each token is brought to the same size first.
        sizes = states.abs().amax(-1, keepdim=True) + 1e-9
        product = self._product(states * sizes.reciprocal(), None) * sizes
        return product if self.bias is None else product + self.bias

    def _product(self, states: Tensor, bias: Tensor | None) -> Tensor:
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (states, self.int8_columns, self.scale, None, bias),
            dtype=torch.float32,
            shape=(*states.shape[:-1], len(self.scale)),
            version=1,
        )


class Int8Embedding(nn.Module):
    def __init__(self, layer: nn.Embedding) -> None:
        super().__init__()
        rows, scale = _quantise_rows(layer.weight, _EMBEDDING_RANGE)
        self.int8_rows = nn.Buffer(rows)
        self.scale = nn.Buffer(scale.unsqueeze(1))

    def forward(self, ids: Tensor) -> Tensor:
        return embedding(ids, self.int8_rows).float() * embedding(ids, self.scale)


def quantise(encoder: nn.Module, words: nn.Module) -> None:
    """Replace the linear layers and the word embeddings, in place."""
    for name, layer in list(encoder.named_modules()):
        if type(layer) is nn.Linear:
            encoder.set_submodule(name, Int8Linear(layer))
        elif layer is words and type(layer) is nn.Embedding:
            encoder.set_submodule(name, Int8Embedding(layer))


@torch.no_grad()
def _quantise_rows(weight: Tensor, largest: int) -> tuple[Tensor, Tensor]:
    scale = (weight.abs().amax(1) / largest).clamp(min=1e-12)
    return (weight / scale.unsqueeze(1)).round().to(torch.int8), scale
