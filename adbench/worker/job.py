"""Run one Python case.

The case imports the framework itself, so that any variable that it sets first takes effect.
"""

from __future__ import annotations

import faulthandler
import json
import sys
import traceback
import types
from collections.abc import Callable
from pathlib import Path
from typing import Any

from . import gauges
from .channel import Channel
from .hooks import Hooks, hooks_for


class Unfit(Exception):
    """The case or the harness is at fault, not the framework."""


def main(framework: str, request_file: str) -> None:
    faulthandler.enable()
    request = json.loads(Path(request_file).read_text(encoding="ascii"))
    channel = Channel(request["channel"])
    try:
        _run(request, channel, hooks_for(framework))
    except SystemExit:
        raise
    except Unfit as error:
        channel.send("unfit", reason=str(error))
        sys.exit(1)
    except BaseException as error:
        channel.send("exception", **_describe(error))
        traceback.print_exc()
        sys.exit(1)
    channel.send("phase", name="exit")


def _run(request: dict[str, Any], channel: Channel, hooks: Hooks) -> None:
    path = request["path"]
    sys.argv = [path]
    sys.path.insert(0, str(Path(path).parent))
    channel.send("phase", name="load")
    case = _load(request["kind"], path, request["code"])
    if request["wants_plain"]:
        channel.send("phase", name="plain")
        channel.send("plain", **_numbers(_finish(case.plain(), hooks)))
    channel.send("phase", name="run")
    last = None
    for step in request["steps"]:
        if "free_mappings" in step:
            _harness(gauges.leave_mappings, step["free_mappings"])
        started = gauges.cpu_seconds()
        for _ in range(step["times"]):
            result = _finish(case.run(**step["params"]), hooks)
            if request["wants_value"]:
                value = _numbers(result)
                if (text := json.dumps(value)) != last:
                    channel.send("value", **value)
                    last = text
            del result
        if request["gauge"] == "cost":
            channel.send("point", at=step["at"], cpu_s=gauges.cpu_seconds() - started)
        elif request["gauge"] == "footprint":
            channel.send("point", at=step["at"], **_harness(gauges.footprint))


def _harness(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except OSError as error:
        raise Unfit(f"the harness could not measure or limit the process: {error}") from error


def _load(kind: str, path: str, text: str) -> Any:
    """The case as a module with a `run`. For a script, `run` executes the whole file."""
    try:
        code = compile(text, path, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise Unfit(f"this Python cannot compile the case: {error}") from error

    def execute(name: str) -> types.ModuleType:
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = path
        exec(code, vars(module))
        return module

    def run_script() -> None:
        try:
            execute("__main__")
        except SystemExit as stop:
            if stop.code not in (None, 0):
                raise

    return types.SimpleNamespace(run=run_script) if kind == "script" else execute(Path(path).stem)


def _finish(result: Any, hooks: Hooks) -> Any:
    """The result, once it has really been computed."""
    if isinstance(result, types.GeneratorType):
        raise Unfit("`run` is a generator, so its body never ran; use return instead of yield")
    hooks.wait(result)
    return result


def _numbers(result: Any) -> dict[str, Any]:
    """Parts of one shape are stacked, and others are flattened and joined."""
    import numpy as np

    if isinstance(result, (list, tuple)):
        parts = [_numbers(part) for part in result]
        data = [number for part in parts for number in part["data"]]
        shapes = {tuple(part["shape"]) for part in parts}
        shape = [len(parts), *shapes.pop()] if len(shapes) == 1 else [len(data)]
        return {"shape": shape, "data": data}
    array = np.asarray(result)
    if not isinstance(result, int) and not np.can_cast(array.dtype, np.longdouble, "same_kind"):
        raise Unfit(f"`run` returned {result!r:.60}; `expected` needs real numbers")
    return {"shape": list(array.shape), "data": array.astype(np.float64).ravel().tolist()}


def _describe(error: BaseException) -> dict[str, Any]:
    absent = error.name if isinstance(error, ModuleNotFoundError) else None
    return {
        "types": [kind.__name__ for kind in type(error).__mro__[:-1]],
        "message": str(error)[:10_000],
        "frames": [
            {"function": frame.f_code.co_name, "file": frame.f_code.co_filename}
            for frame, _ in traceback.walk_tb(error.__traceback__)
        ][:-101:-1],
        # A submodule that a release has dropped is that release's doing.
        "missing_package": absent if absent and "." not in absent else None,
    }
