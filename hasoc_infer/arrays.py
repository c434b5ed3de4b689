"""Names for the arrays that pass between the parts."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Numbers = NDArray[np.floating]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]
TokenIds = tuple[int, ...]
