"""Train only the word embeddings that the examples use.

XLM-R's whole table is two thirds of its weights, and Adam would go through it at every step.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class _UsedWords(nn.Module):
    def __init__(self, table: Tensor, used: Tensor) -> None:
        super().__init__()
        self.rows = nn.Parameter(table[used])
        self._table, self._places = table, used.new_full([len(table)], -1)
        self._places[used] = torch.arange(len(used), device=used.device)

    def forward(self, ids: Tensor) -> Tensor:
        places = self._places[ids]
        learnt = nn.functional.embedding(places.clamp(min=0), self.rows)
        return torch.where(places[..., None] >= 0, learnt, self._table[ids])


@contextmanager
def only_used_words(encoder: PreTrainedModel, ids: Iterable[int]) -> Iterator[None]:
    """Within this block, the rows of these ids are the only parameters of the word embeddings."""
    whole = encoder.get_input_embeddings()
    # A few encoders scale or quantise their rows as they look them up.
    if type(whole) is not nn.Embedding:
        yield
        return
    table = whole.weight.detach()
    used = torch.tensor(sorted(set(ids)), device=table.device)
    encoder.set_input_embeddings(part := _UsedWords(table, used))
    try:
        yield
    finally:
        table[used] = part.rows.detach()
        encoder.set_input_embeddings(whole)
