"""Names for the kinds of array that the kernels take. All are contiguous."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Bytes = NDArray[np.uint8]
SignedBytes = NDArray[np.int8]
Vector = Any  # as in `vectors.py`; it exists only in compiled code
