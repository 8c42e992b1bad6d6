"""What a job does for `hunt --in`: a list of tasks, each with a limit that ends the process.

The host starts it again with the tasks that are `done`, so a crash or a hang costs only its own.
"""

from __future__ import annotations

import gc
import importlib
import importlib.util
import inspect
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ...checker.errors import first_line
from .. import dialects
from ..channel import Channel
from ..exceptions import Unfit
from . import sources
from .alarms import Alarms
from .public import Target
from .recording import Recorder, Send
from .trials import Trial

# On a busy machine, a task may take this many times its CPU seconds.
_SLOWDOWN = 3


def run(_: Any, request: dict[str, Any], channel: Channel, adapter: str) -> None:
    wanted, send = request["hunt"], partial(channel.send, "report")
    name, package = wanted["target"], wanted["target"].partition(".")[0]
    if is_local := wanted["is_file"] or not importlib.util.find_spec(package):
        sys.path.insert(0, wanted["folder"])
    sys.addaudithook(_stay_offline)
    warnings.simplefilter("ignore")
    np.seterr(all="ignore")
    dialects.named(adapter).use_one_thread()
    each = partial(_run_each, wanted, send)
    if wanted["task"] == "trials":
        # A compiler keeps its cache there, and takes half a minute to fill an empty one.
        tempfile.tempdir = wanted["scratch"]
        importlib.import_module(name)
        each(_trials(wanted, adapter, send))
        return
    is_wanted = partial(_may_call, wanted["only"])
    recorder = Recorder(target := Target(name, adapter), send)
    send(public=[f"{name}.loss"] if wanted["is_file"] else [*target.public], is_local=is_local)
    last, layouts = [x._asdict() for x in target.dialect.last_rounds], [*target.dialect.layouts]
    apart = {*layouts, *(x["setting"] for x in last)}
    settings = [x for x in target.dialect.settings if x not in apart]
    send(rounds={"settings": settings, "layouts": layouts, "last_rounds": last})
    with target.dialect.line_by_line():
        if wanted["is_file"]:
            each(iter([(name, partial(sources.check_file, recorder))]))
        elif wanted["task"] == "examples":
            # Samples come first, since they must call the functions themselves and no wrappers.
            tasks = chain(
                sources.samples(recorder) if name == adapter else (), sources.examples(recorder)
            )
            each(task for task in tasks if is_wanted(task[0]))
        else:
            sources.run_tests(wanted["path"], recorder, is_wanted, each)


def _stay_offline(event: str, _: object) -> None:
    """An example may fetch a model's weights, which a hunt has no business doing."""
    if event in ("urllib.Request", "socket.getaddrinfo", "socket.connect"):
        raise RuntimeError("a hunt makes no connections")


def _may_call(only: list[str], name: str) -> bool:
    """Whether an example or test of this name seems to be about one of these functions."""
    words = (part.rpartition(".")[2].replace("_", "").lower() for part in only)
    return not only or any(word in name.replace("_", "").lower() for word in words)


def _run_each(wanted: Mapping[str, Any], send: Send, tasks: Iterator[sources.Task]) -> None:
    (share, shares), done, began = wanted["share"], set(wanted["done"]), time.monotonic()
    for name, task in tasks:
        if name in done or sum(name.encode()) % shares != share:
            continue
        if time.monotonic() > began + wanted["turn_s"]:
            return
        send(began=name)
        _limit(wanted["limit_s"])
        try:
            task()
        except Unfit:
            raise
        except Exception as error:
            send(failed=name, reason=f"adbench could not handle it: {first_line(error)}")
        _limit(0)
        send(ended=name)
    send(is_finished=True)


def _limit(seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, seconds)
    signal.setitimer(signal.ITIMER_REAL, _SLOWDOWN * seconds)


def _trials(wanted: Mapping[str, Any], adapter: str, send: Send) -> Iterator[sources.Task]:
    extend = partial(_limit, 3 * wanted["limit_s"])
    alarms = Alarms(send, extend, set(wanted["origins"]), wanted["is_narrated"])
    if alarms.is_narrated:
        dialects.named(adapter).tell_rules(lambda name: send(rule=name))
    # Every subject searches the heap for the call's state, none of which is older than its trial.
    gc.get_objects = inspect.unwrap(gc.get_objects)

    def run(trial: Trial) -> None:
        gc.collect()
        gc.freeze()
        trial.run()

    for name, (call, setting, ways) in wanted["trials"].items():
        yield name, partial(run, Trial(call, adapter, setting, ways, alarms, wanted["seed"]))
