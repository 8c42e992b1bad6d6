"""What the check asks of a framework: one function, its derivatives, and its values in float64."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from ..exceptions import Unfit
from .places import Place

Array = Any
# One float64 array for each leaf that the derivative is by.
Vector = list[Array]
# A vector by its leaves' numbers. Those that are left out are zero.
Direction = dict[int, Array]

VALUE, REVERSE, COMPILED, FORWARD = "the value", "reverse mode", "the compiled form", "forward mode"


class Subject(ABC):
    """A function of some leaves, with one number as its result.

    *Wide* means the same operations on the same random numbers, carried out in float64.
    """

    names: list[str]
    point: Vector

    @property
    @abstractmethod
    def epsilon(self) -> float:
        """The spacing at 1 of the narrowest floats that it uses."""

    @property
    @abstractmethod
    def stops(self) -> Sequence[str]:
        """Names for the places that stop the gradient. `line` holds their values still."""

    @property
    @abstractmethod
    def is_rough(self) -> bool:
        """Whether its values may be a staircase, so that small steps prove nothing.

        They may after a solver's loop, or an operation that could not be widened.
        """

    @abstractmethod
    def value(self) -> float:
        """As the user would compute it."""

    @abstractmethod
    def gradient(self, point: Vector) -> Vector:
        """By reverse mode, as the user would compute it."""

    def compiled_gradient(self) -> Vector | None:
        """None if there is no compiled form."""
        return None

    @abstractmethod
    def forward(self, direction: Direction, *, wide: bool) -> float | None:
        """The slope by forward mode, or None if the function has no forward mode."""

    @abstractmethod
    def wide_gradient(self, point: Vector) -> Vector:
        """What the framework's rules give when rounding plays no part."""

    @abstractmethod
    def line(
        self, point: Vector, direction: Direction, released: Collection[str]
    ) -> Callable[[float], float]:
        """How much the wide value changes over a step. The `released` stops hold nothing still."""

    @abstractmethod
    def second_order(self, direction: Direction) -> Subject:
        """The slope along `direction`, as a function. Its gradient is a Hessian-vector product."""

    def nonfinite_places(self, mode: str) -> list[Place]:
        """Where the NaNs and infinities of this mode arise, the earliest in the program first."""
        return []

    def wrong_place(
        self, point: Vector, step: Direction, released: Collection[str]
    ) -> Place | None:
        """The operation whose derivative is most to blame for a wrong slope over this step."""
        return None

    def operations(self) -> set[str]:
        """The names of the operations that it uses."""
        return set()

    def _dense(self, direction: Direction) -> Vector:
        return [
            direction[n] if n in direction else np.zeros(x.shape) for n, x in enumerate(self.point)
        ]


def first_parameter(function: Callable[..., Any]) -> str:
    """What the function calls its first argument."""
    try:
        return next(iter(inspect.signature(function).parameters), "argument")
    except (TypeError, ValueError):
        return "argument"


def weights(shapes: Sequence[tuple[int, ...]]) -> Vector:
    """For summing a result that is not one number. A plain sum would not see a softmax at all."""
    random = np.random.default_rng(0)
    return [np.asarray(random.uniform(0.5, 1.5, shape)) for shape in shapes]


def no_leaves(first: object) -> Unfit:
    return Unfit(
        f"the first argument, of type {type(first).__name__}, holds no floating-point numbers to "
        "differentiate by; put the parameters first, and write 1.0 for 1"
    )


def no_result(result: object) -> Unfit:
    return Unfit(f"the function returned {result!r:.60}; it must return floating-point numbers")
