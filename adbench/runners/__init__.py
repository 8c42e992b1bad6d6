"""The frameworks. A new one is a class that satisfies `Runner`, and a line in each table here."""

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from adbench.runners.protocol import Runner

FRAMEWORK_OF_SUFFIX = {".py": "jax", ".jl": "enzyme"}


@cache
def runners() -> "dict[str, Runner]":
    """In the order in which they are offered a spec. Imported late, to keep `list` quick."""
    from adbench.runners.enzyme import EnzymeRunner
    from adbench.runners.jax import JaxRunner

    return {"enzyme": EnzymeRunner(), "jax": JaxRunner()}
