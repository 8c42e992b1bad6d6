"""`adbench.check`, which runs the worker's check in the caller's own process."""

import sys
import warnings
from collections.abc import Callable, Iterator
from importlib import metadata
from typing import Any

from packaging.utils import canonicalize_name

from adbench.frameworks.python.framework import PythonFramework
from adbench.frameworks.registry import frameworks
from adbench.outcome import FAILURES, Outcome
from adbench.triage.advice import Advice
from adbench.worker.check.examination import examine
from adbench.worker.exceptions import Unfit
from adbench.worker.hooks import hooks_for


def check(function: Callable[..., Any], *arguments: Any, order: int = 1) -> None:
    """Check the gradient of `function(*arguments)` by the floats in the first argument.

    Raises `AssertionError` if it is wrong or not finite, with the place where that can be found.
    Warns if the check cannot tell. With `order=2`, Hessian-vector products are checked too.
    """
    __tracebackhide__ = True
    if not callable(function) or not arguments:
        raise TypeError("give a function and its arguments, as in adbench.check(loss, params, x)")
    if order not in (1, 2):
        raise ValueError(f"order: found {order!r}; give 1 or 2")
    framework = _framework_of(arguments[0])
    try:
        subject = hooks_for(framework.modules[0]).subject(function, arguments)
        if subject is None:
            raise Unfit(f"{framework.name} has no check")
        found = examine(subject, order)
    except Unfit as error:
        raise TypeError(str(error)) from None
    message = f"{found['outcome']}: {found['message']}"
    if found["outcome"] in FAILURES:
        advice = Advice(found, found["outcome"], framework.name, dict(_installed()))
        raise AssertionError("\n".join([message, *advice.lines()]))
    if found["outcome"] != Outcome.PASS:
        warnings.warn(f"adbench.check: {message}", RuntimeWarning, stacklevel=2)


def _framework_of(parameters: Any) -> PythonFramework:
    """The one whose arrays these are, or else the default, which takes NumPy's too."""
    known = [f for f in frameworks().values() if isinstance(f, PythonFramework)]
    loaded = (f for f in known if f.modules[0] in sys.modules)
    return next((f for f in loaded if hooks_for(f.modules[0]).owns(parameters)), known[0])


def _installed() -> Iterator[tuple[str, str]]:
    for distribution in metadata.distributions():
        yield canonicalize_name(distribution.name or ""), distribution.version
