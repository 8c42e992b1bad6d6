"""The operation table: what each operation of the language takes, gives and means.

Each framework has a table of lowerings with the same keys. So has the reference, for the
operations that have neither a `definition` nor a `move`.
"""

from adbench.language.operations import arranging, basic, elementwise, matrices, products, series
from adbench.language.operations.basic import OPERATORS
from adbench.language.operations.entry import REQUIRED, Operation

__all__ = ["OPERATIONS", "OPERATORS", "REQUIRED", "Operation", "public_name"]

OPERATIONS: dict[str, Operation] = {
    **basic.TABLE,
    **elementwise.TABLE,
    **series.TABLE,
    **arranging.TABLE,
    **products.TABLE,
    **matrices.TABLE,
}


def public_name(key: str) -> str:
    """The name that NumPy or SciPy has for an operation: `power` for `Pow`, and `sin` for `sin`."""
    return OPERATIONS[key].called or key
