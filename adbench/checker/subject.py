"""What the check asks of a framework's adapter: values, derivatives and places."""

from __future__ import annotations

import gc
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from .errors import NoPlace, Uncheckable
from .places import Place

Array = Any
# A NumPy array for each leaf that the derivative is by: float64, or float32 for any narrower type.
Vector = list[Array]
# A vector by its leaves' numbers. Those that are left out are zero.
Direction = dict[int, Array]

VALUE, REVERSE, COMPILED, FORWARD = "the value", "reverse mode", "the compiled form", "forward mode"
FLOAT32_EPSILON, FLOAT64_EPSILON = 2.0**-23, 2.0**-52
AUX_NOTE = "the second result (taken for `aux`)"


class Subject(ABC):
    """A function of some leaves, with one number as its result.

    *Real* means as the user computes it, on their own objects. *Wide* means the same operations on
    the same random numbers, carried out in float64. Every call leaves the user's objects as it
    found them, and raises `FunctionRaised` if the function does.
    """

    names: list[str]
    arguments: Sequence[str] = ()
    # What the user's function returns: one "number", a number with "aux", or "many".
    result = "number"
    point: Vector
    # For each leaf, the spacing at 1 of its own type.
    epsilons: list[float]
    # Phrases for what the adapter could not cover, and sentences on how it took the gradient.
    left_out: list[str]
    remarks: Sequence[str] = ()
    # Whether the real gradient comes from code that the user compiled, and the wide one does not.
    is_compiled = False
    # The index of an array's first element, in the function's language.
    first_index = 0
    # Whether `line` keeps the digits of a small change in a large value.
    keeps_digits = False
    # By name, the floats of every argument, whether or not the derivative is by them.
    given: Mapping[str, Array] = {}
    # The leaves for which the last gradient was not zero but absent.
    unreached: Collection[int] = ()

    @abstractmethod
    def value(self, point: Vector) -> float:
        """The real value."""

    @abstractmethod
    def gradient(self, point: Vector, mode: str) -> Vector:
        """The real gradient, by reverse mode unless `mode` is one of the `modes` or `backends`.

        It is zero for a leaf that gets none.
        """

    @property
    def modes(self) -> Sequence[str]:
        return (REVERSE,)

    @property
    def backends(self) -> Sequence[str]:
        """The stages of the compiler that made the real gradient, if each can be tried alone."""
        return ()

    @abstractmethod
    def forward(self, point: Vector, direction: Direction) -> float | str:
        """The real slope by forward mode, or why the function has no forward mode."""

    @abstractmethod
    def wide_value(self) -> float | str:
        """At `point`, or why there is none. Only with one are the next two methods called."""

    @abstractmethod
    def wide_gradient(self, point: Vector) -> Vector:
        """What the framework's rules give when rounding plays no part."""

    @abstractmethod
    def line(
        self, point: Vector, direction: Direction, held: Collection[str]
    ) -> Callable[[float], float]:
        """How much the wide value changes over a step, while these stops and cuts stand still."""

    def rerounded(self, point: Vector, seed: int) -> tuple[float, Vector]:
        """The value and gradient with each operation rounded at random, if the adapter can."""
        return self.value(point), self.gradient(point, REVERSE)

    @property
    def epsilon(self) -> float:
        """The spacing at 1 of the narrowest type that the gradient passes through."""
        return max(self.epsilons)

    @property
    def stops(self) -> Mapping[str, Place]:
        """By name, the places that stop the gradient on purpose."""
        return {}

    @property
    def solver_stops(self) -> Collection[str]:
        """The names of those that a library's solver makes, as in choosing its steps."""
        return ()

    @property
    def cuts(self) -> Mapping[str, Place]:
        """By name, the other places that pass a value on without its gradient, as `round` does."""
        return {}

    @property
    def can_hold(self) -> bool:
        """Whether `line` can hold a stop still."""
        return True

    @property
    def may_draw_anew(self) -> bool:
        """Whether it draws random numbers, which a compiler or a wider type may draw otherwise."""
        return False

    @property
    def has_solver(self) -> bool:
        """Whether it may iterate to a tolerance, so that its derivative is only as good as that."""
        return False

    @property
    def is_rough(self) -> bool:
        """Whether its wide values may be a staircase, so that small steps prove nothing."""
        return self.has_solver

    @abstractmethod
    def second_order(self, direction: Direction) -> Subject:
        """The slope along `direction`, as a function. Its gradient is a Hessian-vector product."""

    @abstractmethod
    def nonfinite_places(self, mode: str, direction: Direction) -> list[Place]:
        """Where this mode's NaNs and infinities arise, the earliest first. Raises `NoPlace`."""

    def wrong_places(self, point: Vector, step: Direction, held: Collection[str]) -> list[Place]:
        """The operation whose derivative is most to blame for a wrong slope over this step."""
        raise NoPlace("this framework does not show the values inside the function")

    def raised_places(self, error: BaseException) -> list[Place]:
        """The cause of an exception, for those whose own stack does not show it."""
        return []

    def operations(self) -> set[str]:
        """The names of the operations that it uses."""
        return set()

    def dense(self, direction: Direction) -> Vector:
        return [direction.get(n, np.zeros_like(x)) for n, x in enumerate(self.point)]


def moved(point: Vector, direction: Direction, step: float) -> Vector:
    """The point after a step. The leaves that move are float64."""
    found = list(point)
    for leaf, part in direction.items():
        found[leaf] = np.asarray(np.multiply(part, step, dtype=np.float64))
        found[leaf] += point[leaf]
    return found


def weights(shapes: Sequence[tuple[int, ...]]) -> Vector:
    """For summing a result that is not one number. A plain sum would not see a softmax at all."""
    random = np.random.default_rng(0)
    return [np.asarray(random.uniform(0.5, 1.5, shape)) for shape in shapes]


def has_aux(result: object) -> bool:
    """Whether it has the form `(loss, aux)`."""
    return isinstance(result, tuple) and len(result) == 2 and getattr(result[0], "shape", 0) == ()


def form_of(result: Any) -> str:
    """For `Subject.result`."""
    is_number = isinstance(result, float) or getattr(result, "shape", None) == ()
    return "aux" if has_aux(result) else "number" if is_number else "many"


def no_result(result: object) -> Uncheckable:
    return Uncheckable(
        f"the function returned {result!r:.60}; it must return floating-point numbers"
    )


def instances(kind: type) -> list[Any]:
    """Every live object of a type, since a function may reach one through a closure or a global."""
    return [item for item in gc.get_objects() if issubclass(type(item), kind)]
