"""What a Python worker does differently for each framework.

A framework that needs any of these has a file here, named for its module, with a `HOOKS`.
"""

from __future__ import annotations

import importlib
import importlib.util
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..check.subject import Subject


class Hooks:
    # Modules that a fork tears down at exit even if unchanged, because they hold native state.
    stateful_modules: tuple[str, ...] = ()

    def start(self) -> str:
        """In the probe: prove that the framework works. Returns the name of a GPU, if any."""
        return ""

    def preload(self) -> None:
        """In a fork server that has imported the framework: load more, but start no thread."""

    def is_forkable(self) -> bool:
        """False once the framework has started native threads, which a fork would lose."""
        return True

    def wait(self, result: Any) -> None:
        """After each call of a case: wait for asynchronous work, so that its failure is seen."""

    def owns(self, parameters: Any) -> bool:
        """For `adbench.check`: whether these can only be meant for this framework."""
        return False

    def subject(self, function: Any, arguments: Any) -> Subject | None:
        """A function and its arguments, ready for the check. None if the framework has none."""
        return None


def hooks_for(module: str) -> Hooks:
    name = f"{__name__}.{module}"
    return importlib.import_module(name).HOOKS if importlib.util.find_spec(name) else Hooks()
