"""An executable corpus of automatic-differentiation failures.

The public interface is the `adbench` command, the case format and the dataset.
Every module below this one is private.
"""

__version__ = "0.1.0"
__all__ = ["__version__"]
