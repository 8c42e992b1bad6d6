"""A case's `expected`: an array, or tables and lists of them in the form of a pytree."""

from collections.abc import Iterator
from typing import Any

from adbench.language import literals

Path = tuple[str, ...]


def is_tree(expected: Any) -> bool:
    return isinstance(expected, dict) or (
        isinstance(expected, list) and any(map(is_tree, expected))
    )


def branches(expected: Any) -> dict[str, Any] | None:
    """Its parts by name or position, or None for an array."""
    if isinstance(expected, dict):
        return dict(sorted(expected.items()))
    if is_tree(expected) or _is_ragged(expected):
        return {str(position): part for position, part in enumerate(expected)}
    return None


def arrays(expected: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if (parts := branches(expected)) is None:
        yield path, expected
    for key, part in (parts or {}).items():
        yield from arrays(part, (*path, key))


def flatten(expected: Any) -> list[float]:
    return [number for _, array in arrays(expected) for number in literals.flatten(array)]


def checked(given: object) -> object:
    """`given` itself, if it is valid. Raises `ValueError`."""
    if not is_tree(given):
        return literals.checked(given)
    for path, array in (found := list(arrays(given))):
        try:
            literals.checked(array)
        except ValueError as error:
            raise ValueError(f"{'.'.join(path)}: {error}") from None
    if not found:
        raise ValueError("the table holds no number, so nothing would be checked; add one")
    return given


def _is_ragged(expected: Any) -> bool:
    """Inside a table, a list of arrays that differ in shape stands for a tuple of them."""
    try:
        literals.shape_of(expected)
    except ValueError:
        return isinstance(expected, list)
    return False
