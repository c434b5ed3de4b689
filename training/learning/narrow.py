"""Drop the feed-forward units that an encoder can best spare on the given texts.

This is the optimal brain surgeon (Hassibi and Stork 1993), on whole units: each time one goes, the
others' weights take over what a least-squares fit of it can supply.
"""

import math
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from itertools import batched, groupby

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from transformers import PreTrainedModel

from hasoc_infer.arrays import TokenIds
from hasoc_infer.errors import HasocError
from hasoc_infer.model.network import can_be_cut
from hasoc_infer.text.inputs import Input
from training.model import Model

_SAMPLE_SIZE, _TEXTS_AT_ONCE = 4000, 32
# Of the units' mean square. It keeps the fit from leaning on units that the sample barely shows.
_DAMPING = 1e-3


def narrow_model(model: Model, width: int, inputs: Sequence[Input]) -> None:
    """In place, to at most `width` units a layer. The result needs training."""
    step = math.ceil(len(inputs) / _SAMPLE_SIZE)
    sample = [model.maker.tokens(item.text) for item in inputs[::step]]
    for encoder in model.ensemble.encoders():
        _narrow(encoder, width, sample)


@torch.no_grad()
def _narrow(encoder: PreTrainedModel, width: int, sample: Sequence[TokenIds]) -> None:
    config = encoder.config
    if not can_be_cut(encoder):
        raise HasocError(f"The layers of a {config.model_type} encoder cannot be narrowed.")
    if width >= config.intermediate_size:
        return
    pairs = [
        (_linear(encoder, layer, "intermediate"), _linear(encoder, layer, "output"))
        for layer in range(config.num_hidden_layers)
    ]
    moments = _second_moments(encoder, [down for _, down in pairs], sample)
    for (up, down), own in zip(pairs, moments, strict=True):
        kept, weights = _without_spare_units(
            torch.column_stack([down.weight, down.bias]), own, width
        )
        up.weight, up.bias = nn.Parameter(up.weight[kept]), nn.Parameter(up.bias[kept])
        down.weight, down.bias = (
            nn.Parameter(weights[:, kept]),
            nn.Parameter(weights[:, -1].clone()),
        )
        up.out_features = down.in_features = width
    config.intermediate_size = width


def _linear(encoder: PreTrainedModel, layer: int, part: str) -> nn.Linear:
    linear = encoder.get_submodule(f"encoder.layer.{layer}.{part}.dense")
    assert isinstance(linear, nn.Linear)
    return linear


def _second_moments(
    encoder: PreTrainedModel, linears: Sequence[nn.Linear], sample: Sequence[TokenIds]
) -> list[Tensor]:
    """Of each one's input, with a constant 1 for its bias, summed over the sample's tokens."""

    def add(total: Tensor, _: nn.Module, inputs: tuple[Tensor]) -> None:
        tokens = pad(inputs[0].flatten(0, 1), (0, 1), value=1)
        total += tokens.T @ tokens

    totals = [own.weight.new_zeros(own.in_features + 1, own.in_features + 1) for own in linears]
    nn.Module.eval(encoder)
    with ExitStack() as hooks:
        for linear, total in zip(linears, totals, strict=True):
            hooks.enter_context(linear.register_forward_pre_hook(partial(add, total)))
        # Texts of one length need no padding, which would count as tokens.
        for _, alike in groupby(sorted(sample, key=len), len):
            for some in batched(alike, _TEXTS_AT_ONCE, strict=False):
                encoder(input_ids=torch.tensor(some, device=encoder.device))
    return totals


def _without_spare_units(weights: Tensor, moments: Tensor, width: int) -> tuple[Tensor, Tensor]:
    """The units that stay, and the mended weights. The last column is the bias."""
    units, mended = len(moments) - 1, weights.double()
    damping = _DAMPING * moments.diagonal()[:units].mean() * torch.eye(units + 1).to(mended)
    inverse = torch.linalg.inv(moments.double() + damping)
    kept = torch.ones(units, dtype=torch.bool, device=weights.device)
    for _ in range(units - width):
        harm = (mended.square().sum(0) / inverse.diagonal())[:units]
        unit = int(harm.masked_fill(~kept, torch.inf).argmin())
        shares = inverse[unit] / inverse[unit, unit]
        mended.addr_(mended[:, unit].clone(), shares, alpha=-1)
        inverse.addr_(inverse[:, unit].clone(), shares, alpha=-1)
        kept[unit] = False
    return kept.nonzero()[:, 0], mended.float()
