"""Functions that choose. At a tie the choice has no derivative, and beside one it has."""

from collections.abc import Callable, Sequence
from functools import reduce

from flint import arb

from adbench.reference.numbers import ONE, ZERO, Ball, Dual, Real, Undefined, first_undefined

Truth = bool | Undefined


def _varies(*numbers: Real) -> bool:
    return any(type(number) is Dual for number in numbers)


def _tie(what: str, a: Real) -> Undefined:
    return Undefined(f"{what} at {float(a.ball):.6g}")


def _ordered(a: Real, b: Real, what: str) -> tuple[Real, Real]:
    """The smaller and the larger."""
    if undefined := first_undefined((a, b)):
        return undefined, undefined
    if a is b or a.ball < b.ball:
        return a, b
    if a.ball > b.ball:
        return b, a
    if _varies(a, b):
        return _tie(what, a), _tie(what, a)
    low, high = sorted([a.ball.mid(), b.ball.mid()])
    radius = max(a.ball.rad(), b.ball.rad())
    return Ball(arb(low, radius)), Ball(arb(high, radius))


def maximum(a: Real, b: Real) -> Real:
    return _ordered(a, b, "a maximum has a tie")[1]


def minimum(a: Real, b: Real) -> Real:
    return _ordered(a, b, "a minimum has a tie")[0]


def absolute(x: Real) -> Real:
    return _ordered(x, -x, "abs has a kink")[1]


def clip(x: Real, low: Real, high: Real) -> Real:
    if low.ball > high.ball:
        return Undefined("the lower bound of clip is above its upper bound")
    return _ordered(_ordered(x, low, "clip has a kink")[1], high, "clip has a kink")[0]


def extreme(pick: Callable[[Real, Real], Real], terms: Sequence[Real]) -> Real:
    """Starting from the winner, so that a tie between two losers does not matter."""
    order = sorted(terms, key=lambda term: term.ball.mid(), reverse=pick is maximum)
    return reduce(pick, order)


def sort(terms: Sequence[Real]) -> list[Real]:
    if undefined := first_undefined(terms):
        return [undefined] * len(terms)
    order = sorted(terms, key=lambda term: term.ball.mid())
    result = list(order)
    for n in range(len(order) - 1):
        pair = _ordered(order[n], order[n + 1], "sort has a tie")
        for place, settled in enumerate(pair, n):
            if settled is not order[place] and type(result[place]) is not Undefined:
                result[place] = settled
    return result


def compare(holds: Callable[[int, int], bool], a: Real, b: Real) -> Truth:
    if undefined := first_undefined((a, b)):
        return undefined
    if a.ball != b.ball:
        return holds(1 if a.ball > b.ball else -1, 0)
    if a is b or (a.ball == b.ball and not _varies(a, b)):
        return holds(0, 0)
    return _tie("a comparison is at its edge", a)


def sign(x: Real) -> Real:
    if x.ball != 0:
        return ONE if x.ball > 0 else -ONE
    if type(x) is Undefined or (x.ball == 0 and not _varies(x)):
        return x if type(x) is Undefined else ZERO
    return _tie("sign has a jump", x)


def where(condition: Truth, yes: Real, no: Real) -> Real:
    return condition if isinstance(condition, Undefined) else yes if condition else no


def both(a: Truth, b: Truth) -> Truth:
    return False if a is False or b is False else first_undefined((a, b)) or True


def negate(a: Truth) -> Truth:
    return a if isinstance(a, Undefined) else not a


def either(a: Truth, b: Truth) -> Truth:
    return negate(both(negate(a), negate(b)))


def constant(x: Real) -> Real:
    return Ball(x.ball) if type(x) is Dual else x
