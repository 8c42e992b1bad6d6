"""Arrays as a case file writes them: a number, or nested lists of numbers."""

from typing import Any


def shape_of(numbers: object) -> tuple[int, ...]:
    if isinstance(numbers, int | float) and not isinstance(numbers, bool):
        return ()
    if not isinstance(numbers, list):
        raise ValueError(f"{numbers!r} is not a number; write a number or a list of numbers")
    shapes = {shape_of(item) for item in numbers}
    if len(shapes) > 1:
        raise ValueError("its rows differ in length; make them equal, or write one flat list")
    return (len(numbers), *next(iter(shapes), ()))


def flatten(numbers: Any) -> list[float]:
    if isinstance(numbers, list):
        return [number for item in numbers for number in flatten(item)]
    return [float(numbers)]


def checked(given: object) -> object:
    """`given` itself, if it is an array of doubles. Raises `ValueError`."""
    shape_of(given)
    try:
        flatten(given)
    except OverflowError:
        raise ValueError("a number is too large for a double; write inf") from None
    return given
