"""What the classifier asks of an engine."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from hasoc_infer.inputs import TokenIds

Floats = NDArray[np.float32]


class Engine(Protocol):
    """Runs the methods of `hasoc_infer.network.Ensemble` that have the same names."""

    device: str
    precision: str

    def encode(self, sequences: Sequence[TokenIds]) -> Floats: ...

    def encode_frozen(self, sequences: Sequence[TokenIds]) -> Floats: ...

    def gate(self, features: Floats) -> Floats: ...

    def refine(self, features: Floats) -> Floats: ...
