"""Check the function that a case's module defines."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from ..channel import Channel
from ..exceptions import Unfit
from .examination import examine
from .subject import Subject


def check_module(
    module: Any,
    wanted: dict[str, Any],
    channel: Channel,
    subject_of: Callable[[Any, Any], Subject | None],
) -> None:
    """`wanted` has the names of the `function` and its `inputs`, their `params` and the `order`."""
    function, make = (getattr(module, wanted[key], None) for key in ("function", "inputs"))
    if not callable(function):
        raise Unfit(f"the file defines no function `{wanted['function']}`")
    if make is None:
        raise Unfit(f"the file defines no function `{wanted['inputs']}`")
    arguments = make(**wanted["params"]) if callable(make) else make
    if not isinstance(arguments, tuple) or not arguments:
        raise Unfit(
            f"`{wanted['inputs']}` must return a tuple of arguments, and returned "
            f"{type(arguments).__name__}; for one argument, write `return (x,)`"
        )
    _check_count(function, arguments, wanted)
    subject = subject_of(function, arguments)
    if subject is None:
        channel.send("check", outcome="skipped", message="this framework has no check")
    else:
        channel.send("check", **examine(subject, wanted["order"]))


def _check_count(function: Any, arguments: tuple[Any, ...], wanted: dict[str, Any]) -> None:
    try:
        inspect.signature(function, follow_wrapped=False).bind(*arguments)
    except ValueError:
        # It has no signature to read.
        pass
    except TypeError as error:
        raise Unfit(
            f"`{wanted['function']}` cannot take the {len(arguments)} arguments that "
            f"`{wanted['inputs']}` returns: {error}"
        ) from None
