"""Names that tell a reader what an array holds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
# The widths of these two vary, so the type checker is not told.
Ints = NDArray[Any]
Floats = NDArray[Any]
Bits = NDArray[np.uint64]
"""Sets of rows, as `mlcore.kernels.bitsets` packs them."""
