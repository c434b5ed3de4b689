"""Average checkpoints that were trained from one start.

The mean of their weights tends to keep what each has learnt, and costs no more to serve than one.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch

from hasoc_infer.errors import HasocError
from training.learning.ngram_fit import mean_ngrams
from training.model import Model


def mean_model(models: Sequence[Model]) -> Model:
    """The first model, with the mean weights of all. Its networks change in place."""
    first = models[0]
    if any(_layout(model) != _layout(first) for model in models):
        raise HasocError(
            "Only checkpoints that continue the same one, at the same size, can be averaged."
        )
    states = [model.ensemble.state_dict() for model in models]
    first.ensemble.load_state_dict(
        {name: torch.stack([state[name] for state in states]).mean(0) for name in states[0]}
    )
    return replace(first, ngrams=mean_ngrams([model.ngrams for model in models if model.ngrams]))


def _layout(model: Model) -> tuple[object, ...]:
    shapes = {name: weights.shape for name, weights in model.ensemble.state_dict().items()}
    # Training keeps the n-grams' rarities, so they tell unrelated checkpoints apart.
    rarity = model.ngrams and model.ngrams.rarity.tobytes()
    return model.architecture, model.tokenizer_json, shapes, rarity
