"""What the classifier asks of an engine."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Rows = NDArray[np.intp]
TokenIds = tuple[int, ...]


class Encoded(NamedTuple):
    """Texts after one leg of the encoder."""

    vectors: Floats
    deeper: Callable[[Rows], "Encoded"]
    """Takes some of these texts through the next leg."""


class Engine(Protocol):
    """Runs the methods of `hasoc_infer.network.Ensemble` that have the same names."""

    device: str
    precision: str

    def encode(self, sequences: Sequence[TokenIds]) -> Encoded: ...

    def encode_frozen(self, sequences: Sequence[TokenIds]) -> Floats: ...

    def gate(self, features: Floats, leg: int) -> Floats: ...

    def refine(self, features: Floats, leg: int) -> Floats: ...
