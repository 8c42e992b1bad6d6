"""A warm parent: it imports what its jobs would import first, and forks once for each job.

It stops short of starting XLA, whose threads no fork would inherit, and which reads XLA_FLAGS.
"""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import gc
import importlib
import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import jax_job, wardens

_BACKENDS = "jax._src.xla_bridge"


def main(home: str, *modules: str) -> None:
    began = time.monotonic()
    bare, inherited = {*sys.modules, _BACKENDS}, dict[str, int]()
    # Registered first, so that it runs after the exit handlers of JAX and of the case.
    atexit.register(_leave_standing, inherited)
    gc.disable()
    for name in modules:
        importlib.import_module(name)
    if modules:
        # JAX imports these in its first compilation.
        for name in "mhlo", "builtin":
            with contextlib.suppress(ImportError):
                importlib.import_module(f"jaxlib.mlir.dialects.{name}")
    inherited.update((name, _size(name)) for name in sys.modules.keys() - bare)
    bridge = sys.modules.get(_BACKENDS)
    if threading.active_count() > 1 or getattr(bridge, "_backends", None):
        sys.exit("these imports start threads, so this process cannot be forked")
    # Or each child, as it exits, would search the parent's heap and so copy every page of it.
    gc.freeze()
    gc.enable()
    gc.get_objects, gc.get_referrers = _thawing(gc.get_objects), _thawing(gc.get_referrers)
    folder = wardens.serve(Path(home), b"%f\n" % (time.monotonic() - began))

    os.chdir(folder / "work")
    os.environ.update(PWD=str(folder / "work"), TMPDIR=str(folder / "tmp"))
    if tempfile := sys.modules.get("tempfile"):
        vars(tempfile)["tempdir"] = None
    if generator := sys.modules.get("numpy.random"):
        generator.seed()
    jax_job.main(str(folder / "request"))


def _thawing(search: Callable[..., Any]) -> Callable[..., Any]:
    """A search of the heap, such as JAX's for a leaked tracer, would miss frozen objects."""

    def thawed(*arguments: Any, **keywords: Any) -> Any:
        gc.unfreeze()
        return search(*arguments, **keywords)

    return thawed


def _size(module: str) -> int:
    return len(getattr(sys.modules.get(module), "__dict__", ()))


def _leave_standing(inherited: dict[str, int]) -> None:
    """Keep the exiting interpreter from taking the parent's modules apart, page by copied page.

    The rest of the exit is real: the case's objects, any module that it added to, XLA's
    backends and the C++ destructors all go, so a crash there is seen.
    """
    untouched = [sys.modules.pop(n, None) for n, size in inherited.items() if _size(n) == size]
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(untouched))
