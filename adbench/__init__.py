"""An executable corpus of automatic-differentiation failures, and a check of your own gradients.

The public interface is the `adbench` command, the case format, the dataset and `check`.
Every module below this one is private.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adbench.api import check

__version__ = "0.1.0"
__all__ = ["__version__", "check"]


def __getattr__(name: str) -> Any:
    # pytest imports this package in every session, so NumPy and the corpus wait until needed.
    if name != "check":
        raise AttributeError(f"module 'adbench' has no attribute {name!r}")
    from adbench.api import check

    return check
