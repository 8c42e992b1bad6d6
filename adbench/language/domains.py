"""Where an operand may lie, and the points there at which derivative rules tend to go wrong."""

import math
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Domain:
    low: float = -math.inf
    high: float = math.inf
    # Beside 0, ±1, small integers and the tails, which are special for every function.
    special: tuple[float, ...] = ()
    # What an array must be like as a whole. An index is a whole number from `low` to `high`.
    kind: Literal["any", "matrix", "positive definite", "rising", "index"] = "any"


REAL = Domain()
POSITIVE = Domain(0)
ABOVE_ONE = Domain(1)
ABOVE_MINUS_ONE = Domain(-1)
WITHIN_ONE = Domain(-1, 1)
PROBABILITY = Domain(0, 1)
# For a parameter of a function that takes the reference too long far from the origin.
MODERATE_POSITIVE = Domain(0, 100)
MATRIX = Domain(kind="matrix")
POSITIVE_DEFINITE = Domain(kind="positive definite")
RISING = Domain(kind="rising")
INDEX = Domain(0, 2, kind="index")
