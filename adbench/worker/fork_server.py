"""A fork server: it imports what its jobs would import first, and forks once for each job."""

from __future__ import annotations

import atexit
import ctypes
import functools
import gc
import importlib
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import job, warden_pool
from .hooks import hooks_for


def main(framework: str, home: str, *modules: str) -> None:
    began, hooks = time.monotonic(), hooks_for(framework)
    bare, inherited = {*sys.modules, *hooks.stateful_modules}, dict[str, int]()
    # Registered first, so that it runs after the exit handlers of the framework and of the case.
    atexit.register(_skip_teardown, inherited)
    gc.disable()
    for name in modules:
        importlib.import_module(name)
    if modules:
        hooks.preload()
    inherited.update((name, _size(name)) for name in sys.modules.keys() - bare)
    if threading.active_count() > 1 or not hooks.is_forkable():
        sys.exit("these imports start threads, so this process cannot be forked")
    # Otherwise each child would search the server's heap as it exits, and so copy every page.
    gc.freeze()
    gc.enable()
    gc.get_objects, gc.get_referrers = _thawing(gc.get_objects), _thawing(gc.get_referrers)
    folder = warden_pool.serve(Path(home), b"%f\n" % (time.monotonic() - began))

    os.chdir(folder / "work")
    os.environ.update(PWD=str(folder / "work"), TMPDIR=str(folder / "tmp"))
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    if generator := sys.modules.get("numpy.random"):
        generator.seed()
    job.main(framework, str(folder / "request"))


def _thawing(search: Callable[..., Any]) -> Callable[..., Any]:
    """Unfreeze before a search of the heap, such as a leak check, or it would miss objects."""

    @functools.wraps(search)
    def thawed(*arguments: Any, **keywords: Any) -> Any:
        gc.unfreeze()
        return search(*arguments, **keywords)

    return thawed


def _size(module: str) -> int:
    return len(getattr(sys.modules.get(module), "__dict__", ()))


def _skip_teardown(inherited: dict[str, int]) -> None:
    """Keep the exiting interpreter from taking the server's modules apart, page by copied page.

    The rest of the exit is real: the case's objects, any module that it added to, the
    framework's backends and the C++ destructors all go, so a crash there is seen.
    """
    untouched = [sys.modules.pop(n, None) for n, size in inherited.items() if _size(n) == size]
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(untouched))
