"""One entry of the operation table, and the checks of options that entries share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from adbench.language import shapes
from adbench.language.domains import Domain
from adbench.language.program import Refusal, Shape

REQUIRED = object()

Options = dict[str, Any]
# These take the operands' shapes and the options, which they check and normalise in place.
ShapeRule = Callable[[Sequence[Shape], Options], Shape]
Definition = Callable[[Sequence[Shape], Options], str]


@dataclass(frozen=True)
class Operation:
    # One letter for each operand: a for numbers, b for truth values. `*` is one list of arrays,
    # and `+` any number of arrays.
    operands: str
    # An entry has either this or a `definition`.
    shape: ShapeRule | None = None
    # What may follow the operands, in order, with the defaults. After "*", only by keyword.
    options: Mapping[str, Any] = field(default_factory=dict)
    boolean: bool = False
    # An example of its use, if it is written as an operator or a subscript and not as a call.
    syntax: str = ""
    # Its name in NumPy, if that is not its key.
    called: str = ""
    # How many of the options come before the operands, as in polygamma(n, a).
    leading: int = 0
    # Its meaning, as a text in the language itself, with the operands named a, b, c and so on.
    definition: Definition | None = None
    # The NumPy function that it is, if it only moves and repeats elements, and adds zeros.
    move: Callable[..., Any] | None = None
    # For each operand. Those left out are any real numbers.
    domains: tuple[Domain, ...] = ()
    # Typical uses, in which `f` is the operation. An operand's digits are its shape: a23 is the
    # first operand, of shape (2, 3), and b is the second, a single number.
    examples: tuple[str, ...] = ()


def uses(text: str) -> tuple[str, ...]:
    """Examples, from the arguments of each, with semicolons between."""
    return tuple(f"f({arguments.strip()})" for arguments in text.split(";"))


def at_each_rank(form: str) -> tuple[str, ...]:
    """Examples of an elementwise operation, from one in which {} follows each operand."""
    first = ["", "3", "23", "212"]
    others = ["", "3", "3", "212"]
    return tuple(form.format(a, b, b) for a, b in zip(first, others, strict=True))


def broadcasting(given: Sequence[Shape], _: Options) -> Shape:
    return shapes.broadcast(*given)


def whole(options: Options, key: str, low: int = -100_000, high: int = 100_000) -> int:
    value = options[key]
    if type(value) is not int or not low <= value <= high:
        raise Refusal(f"{key} is a whole number from {low:,} to {high:,}, not {value!r:.40}")
    return value


def real(options: Options, key: str, low: float = -1e30, high: float = 1e30) -> float:
    value = options[key]
    if type(value) not in (int, float) or not low <= value <= high:
        raise Refusal(f"{key} is a number from {low:g} to {high:g}, not {value!r:.40}")
    return float(value)


def among(options: Options, key: str, *choices: object) -> Any:
    value = options[key]
    if not any(type(value) is type(choice) and value == choice for choice in choices):
        raise Refusal(f"{key} is one of {', '.join(map(repr, choices))}, not {value!r:.40}")
    return value


def one_axis(options: Options, shape: Shape, key: str = "axis") -> int:
    options[key] = found = shapes.axis(options[key], len(shape))
    return found


def ranked(shape: Shape, low: int, high: int = 8) -> Shape:
    if not low <= len(shape) <= high:
        count = low if low == high else f"{low} to {high}"
        raise Refusal(f"it takes an array with {count} axes, not shape {shape}")
    return shape


def along(axis: int, subscript: object) -> str:
    """The text of a subscript on one axis."""
    return f"[{':, ' * axis}{subscript}]"
