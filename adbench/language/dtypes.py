"""The floating-point types of a computation."""

from typing import Any

import ml_dtypes
import numpy as np

HALF_TYPES = ("float16", "bfloat16")


def limits_of(dtype: str) -> Any:
    """As `numpy.finfo` gives them."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def rounded_to(dtype: str, numbers: Any) -> Any:
    """Importing ml_dtypes is what teaches NumPy the name "bfloat16"."""
    with np.errstate(over="ignore"):
        return np.asarray(numbers, np.float64).astype(dtype)
