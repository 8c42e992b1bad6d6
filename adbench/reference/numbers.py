"""The reference's numbers.

A `Ball` is an exact value, with a radius that bounds how far rounding in the case's dtype
could have moved it. A `Dual` adds derivatives, which are numbers of the same kind, so each
derivative gets its own radius. `Undefined` is what has no value, and says why.
"""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from flint import arb, ctx

ctx.prec = 192

# A library function may be off by this many units of rounding, where arithmetic is off by one.
_FUNCTION_ULPS = 4
# With its argument this uncertain, relative to its own variation, a function has no useful bound.
_HOPELESS = 0.1


class TooMuchWork(Exception):
    pass


@dataclass
class Arithmetic:
    """The dtype whose rounding is allowed for, and how many more operations may be spent."""

    epsilon: float
    tiny: float
    huge: float
    budget: int

    def __post_init__(self) -> None:
        self.jitter = arb(1, self.epsilon)
        self.floor = arb(self.tiny)


ARITHMETIC: ContextVar[Arithmetic] = ContextVar("arithmetic")


class Real:
    __slots__ = ()

    def __add__(self, other: "Real") -> "Real":
        return total((self, other))

    def __sub__(self, other: "Real") -> "Real":
        return total((self, -other))

    def __mul__(self, other: "Real") -> "Real":
        return _product(self, other)

    def __truediv__(self, other: "Real") -> "Real":
        return self * reciprocal(other)

    def __neg__(self) -> "Real":
        return self

    @property
    def ball(self) -> arb:
        """The value, without derivatives."""
        return arb("nan")


class Undefined(Real):
    __slots__ = ("reason",)

    def __init__(self, reason: str) -> None:
        self.reason = reason


class Ball(Real):
    __slots__ = ("value",)

    def __init__(self, value: arb | float) -> None:
        self.value = value if isinstance(value, arb) else arb(value)

    def __neg__(self) -> Real:
        return Ball(-self.value)

    @property
    def ball(self) -> arb:
        return self.value


class Dual(Real):
    """A number that varies with a transform's inputs. An inner transform has a higher `level`.

    A slope that happens to be zero is kept: `sqrt(x * x)` has a kink where `sqrt(0)` has none.
    """

    __slots__ = ("level", "primal", "slopes")

    def __init__(self, level: int, primal: Real, slopes: dict[int, Real]) -> None:
        self.level, self.primal, self.slopes = level, primal, slopes

    def __neg__(self) -> Real:
        return Dual(self.level, -self.primal, {key: -s for key, s in self.slopes.items()})

    @property
    def ball(self) -> arb:
        return self.primal.ball


ZERO, ONE = Ball(0), Ball(1)


def first_undefined(numbers: Iterable[Any]) -> Undefined | None:
    return next((n for n in numbers if type(n) is Undefined), None)


def flushable(value: arb) -> arb:
    """Subnormal numbers may be flushed to zero, as XLA does."""
    floor = ARITHMETIC.get().floor
    return value + arb(0, floor) if abs(value.mid()) < floor and value.mid() != 0 else value


def _spend(operations: int) -> Arithmetic:
    arithmetic = ARITHMETIC.get()
    arithmetic.budget -= operations
    if arithmetic.budget < 0:
        raise TooMuchWork
    return arithmetic


def _dual(level: int, primal: Real, slopes: dict[int, Real]) -> Real:
    return primal if type(primal) is Undefined else Dual(level, primal, slopes)


def total(terms: Sequence[Real], *, of_slopes: bool = False) -> Real:
    """The sum, in whatever order a framework might add it up.

    Two values that cancel do so exactly. Two slopes may not: reverse mode multiplies each by a
    rounded factor first, and adds them afterwards.
    """
    if len(terms) == 1:
        return terms[0]
    level = 0
    for term in terms:
        if type(term) is Undefined:
            return term
        if type(term) is Dual and term.level > level:
            level = term.level
    if level:
        primals: list[Real] = []
        slopes: dict[int, list[Real]] = {}
        for term in terms:
            if type(term) is Dual and term.level == level:
                primals.append(term.primal)
                _spend(len(term.slopes) // 4)
                for key, slope in term.slopes.items():
                    slopes.setdefault(key, []).append(slope)
            else:
                primals.append(term)
        summed = {key: total(parts, of_slopes=True) for key, parts in slopes.items()}
        return _dual(level, total(primals, of_slopes=of_slopes), summed)
    arithmetic = _spend(len(terms))
    values = [term.ball for term in terms]
    if len(values) == 2 and not of_slopes:
        return Ball(flushable((values[0] + values[1]) * arithmetic.jitter))
    error = sum(map(abs, values), arb(0)) * (arithmetic.epsilon * len(values) ** 0.5)
    return Ball(flushable(sum(values, arb(0, error))))


def _product(a: Real, b: Real) -> Real:
    if a is ONE or b is ONE:
        return b if a is ONE else a
    if type(a) is Ball and type(b) is Ball:
        return Ball(flushable(a.value * b.value * _spend(1).jitter))
    if undefined := first_undefined((a, b)):
        return undefined
    if type(a) is not Dual or (type(b) is Dual and b.level > a.level):
        a, b = b, a
    assert type(a) is Dual
    if type(b) is not Dual or b.level < a.level:
        return _dual(a.level, a.primal * b, {key: s * b for key, s in a.slopes.items()})
    slopes = {key: slope * b.primal for key, slope in a.slopes.items()}
    for key, slope in b.slopes.items():
        term = a.primal * slope
        slopes[key] = total((slopes[key], term), of_slopes=True) if key in slopes else term
    return _dual(a.level, a.primal * b.primal, slopes)


@dataclass(frozen=True)
class Smooth:
    """A function of one number, as formulas for itself and its first two derivatives.

    The formulas are evaluated exactly, so a derivative is held to its own size, however a
    framework's rule for it might cancel.
    """

    name: str
    derivatives: tuple[Callable[[arb], arb], Callable[[arb], arb], Callable[[arb], arb]]
    # Whether it is smooth throughout a ball, for a function with poles inside its domain.
    smooth_on: Callable[[arb], bool] = lambda _: True

    def __call__(self, x: Real, order: int = 0) -> Real:
        if type(x) is Dual:
            slope = self(x.primal, order + 1)
            slopes = {key: slope * s for key, s in x.slopes.items()}
            return _dual(x.level, self(x.primal, order), slopes)
        return self._on_ball(x.value, order) if type(x) is Ball else x

    def _on_ball(self, x: arb, order: int) -> Real:
        arithmetic, formula = _spend(10), self.derivatives[order]
        # A backward-stable routine answers for an argument one rounding away. At the very edge
        # of its domain, as in arccos(1), an exact argument is left as it is.
        for wide in [x * arithmetic.jitter, x] if x.is_exact() else [x]:
            points = wide.mid(), wide.lower(), wide.upper()
            middle, *ends = map(formula, points)
            if self.smooth_on(wide) and all(value.is_finite() for value in (middle, *ends)):
                break
        else:
            return Undefined(f"{self.name} is at a pole, or outside its domain, at {float(x):.6g}")
        spread = sum((abs(end - middle) for end in ends), arb(0)) / 2
        if self._hopeless(points, wide.rad()):
            return Undefined(f"rounding swamps the argument of {self.name}, near {float(x):.6g}")
        error = spread + abs(middle) * (_FUNCTION_ULPS * arithmetic.epsilon) + middle.rad()
        return Ball(flushable(arb(middle.mid(), error)))

    def _hopeless(self, points: Sequence[arb], radius: arb) -> bool:
        """Near a zero one derivative loses its digits, but here they all have."""
        if radius < 1e-3 and radius < 1e-3 * abs(points[0]):
            return False
        for formula in self.derivatives:
            middle, *ends = map(formula, points)
            if not any(abs(end - middle) > _HOPELESS * abs(middle) for end in ends):
                return False
        return True


reciprocal = Smooth(
    "division", (lambda x: 1 / x, lambda x: -1 / x**2, lambda x: 2 / x**3), lambda x: x != 0
)
