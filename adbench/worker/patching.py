"""Watch calls into a module, without importing it before the case does."""

from __future__ import annotations

import functools
import importlib.util
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from typing import Any


class _Finder:
    """Finds nothing itself. It has a module patched as soon as that has been loaded."""

    def __init__(self) -> None:
        self.patches: dict[str, Callable[[Any], None]] = {}

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if not (patch := self.patches.pop(name, None)):
            return None
        spec = importlib.util.find_spec(name)
        # The case may only be asking whether the module exists, and import it later.
        self.patches[name] = patch
        if spec and spec.loader:
            after(spec.loader, "exec_module", lambda _, module: patch(module))
        return spec


_FINDER = _Finder()


def on_import(name: str, patch: Callable[[Any], None]) -> None:
    if name in sys.modules:
        patch(sys.modules[name])
        return
    _FINDER.patches[name] = patch
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


def after(owner: object, name: str, watch: Callable[..., object]) -> None:
    """Have each call of a function followed by `watch(result, *arguments)`."""
    function = getattr(owner, name)

    @functools.wraps(function)
    def watched(*arguments: Any, **keywords: Any) -> Any:
        result = function(*arguments, **keywords)
        watch(result, *arguments)
        return result

    setattr(owner, name, watched)
