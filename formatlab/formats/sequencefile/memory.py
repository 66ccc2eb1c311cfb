"""Arrays for the kernels to fill."""

import numpy as np
import pyarrow as pa


def empty(count: int, dtype: type[np.generic] = np.uint8) -> np.ndarray:
    """From Arrow's pool, which reuses its pages where NumPy would fault new ones in."""
    return np.frombuffer(pa.allocate_buffer(count * np.dtype(dtype).itemsize), dtype)
