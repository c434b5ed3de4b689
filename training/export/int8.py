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
        return torch.onnx.ops.symbolic(
            "com.microsoft::DynamicQuantizeMatMul",
            (states, self.int8_columns, self.scale, None, self.bias),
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
