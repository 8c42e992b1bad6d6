"""The code whose calls are recorded: examples, tests, a framework's samples, or a check's file."""

from __future__ import annotations

import contextlib
import doctest
import importlib
import inspect
import random
import re
import signal
import sys
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from ..check import call_in
from ..dialects.plain import Samples
from ..exceptions import Unfit
from .hoisting import Hoister
from .intercepting import Interceptor
from .public import methods_of
from .recording import Enough, Recorder

# A name, and what to run under it.
Task = tuple[str, Callable[[], object]]
_FENCED = re.compile(r"(?m)^ *```(?:python|py)\n((?s:.*?))^ *```")
_BLOCK = re.compile(r"(?m)^( *)\.\. (?:code(?:-block)?:: python|testcode::)\n((?:\1 .*\n|\n)+)")
# The CPU seconds after which a test has surely made its calls.
_TEST_S = 3
# A test's other parameters are left out once this many, and a tenth of all, are dull in a row.
_MOST_DULL = 4
# After this many calls with nothing new, a test is only repeating itself, as `gradcheck` does.
_PATIENCE = 60
# By its exit status.
_FAILURES = {3: "pytest failed", 4: "pytest refused it"}


def examples(recorder: Recorder) -> Iterator[Task]:
    target = recorder.target
    holders = {**{module.__name__: module for module in target.modules}, **target.public}
    for name, item in target.public.items():
        members = methods_of(item) if inspect.isclass(item) else {}
        holders |= {f"{name}.{key}": getattr(item, key) for key in members}
    usual = {**target.dialect.usual_names, target.package: target.package}
    names = {name: importlib.import_module(module) for name, module in usual.items()}
    wrappers = Interceptor(recorder).install()
    for name, item in holders.items():
        if statements := _statements(inspect.getdoc(item) or ""):
            home = getattr(
                sys.modules.get(getattr(item, "__module__", None) or name), "__dict__", {}
            )
            seen = {key: wrappers.get(id(x), x) for key, x in home.items()}
            scope = {**seen, **names, "__name__": "example"}
            yield name, partial(_run_example, statements, scope, recorder)


def _statements(text: str) -> list[str]:
    if ">>>" not in text:
        blocks = [*_FENCED.findall(text), *(block for _, block in _BLOCK.findall(f"{text}\n"))]
        return list(map(textwrap.dedent, blocks))
    # What is marked to be skipped may download something, or need a GPU.
    with contextlib.suppress(ValueError):
        found = doctest.DocTestParser().get_examples(re.split(r".*xdoctest: *\+SKIP", text)[0])
        return [example.source for example in found if doctest.SKIP not in example.options]
    return []


def _run_example(statements: list[str], scope: dict[str, Any], recorder: Recorder) -> None:
    for statement in statements:
        recorder.begin()
        with contextlib.suppress(Exception, SystemExit):
            exec(statement, scope)


def check_file(recorder: Recorder) -> None:
    """Its one call. What cannot be written out, such as a module, comes from its own `inputs`."""
    module, home = recorder.target.modules[0], recorder.target.name
    given = call_in(module, {"function": "loss", "inputs": "inputs", "params": {}})

    def spell(hoister: Hoister) -> str:
        parts = []
        for number, (name, value) in enumerate(zip(given.names, given.values)):
            inputs = f"{home}.inputs{'()' * callable(module.inputs)}[{number}]"
            parts.append(hoister.argument(name, value, otherwise=inputs))
        return f"{hoister.public(f'{home}.loss')}({', '.join(parts)})"

    recorder.observe(f"{home}.loss", spell, partial(given, given.values))


def samples(recorder: Recorder) -> Iterator[Task]:
    def spell(name: str, function: Any, given: Any, named: Any, hoister: Hoister) -> str:
        # A method of the arrays' class is imported with that class.
        hoister.public(re.sub(r"(\.[A-Z]\w*)\.\w+$", r"\1", name))
        return hoister.applied(name, function, given, named)

    def run(calls: Samples) -> None:
        for name, function, given, named in calls():
            recorder.begin()
            with contextlib.suppress(Exception):
                writing = partial(spell, name, function, given, named)
                recorder.observe(
                    name, writing, partial(function, *given, **named), only_marked=True
                )

    return ((name, partial(run, calls)) for name, calls in recorder.target.dialect.samples())


def run_tests(
    path: str,
    recorder: Recorder,
    is_wanted: Callable[[str], bool],
    each: Callable[[Iterator[Task]], None],
) -> None:
    """`each` runs the tests, those with wanted names first. Raises `Unfit` if there are none."""
    pytest, tests, errors = importlib.import_module("pytest"), list[Any](), list[str]()

    def stop(*_: object) -> None:
        raise Enough

    class Plugin:
        def pytest_collectreport(self, report: Any) -> None:
            if report.failed:
                why = str(report.longrepr).rpartition("\n")[2].removeprefix("E").strip()
                recorder.send(failed=report.nodeid, reason=why[:200])
                errors.append(why[:200])

        def pytest_runtestloop(self, session: Any) -> bool:
            tests.extend(session.items)
            wanted = [item for item in session.items if is_wanted(item.nodeid.partition("::")[2])]
            rest = [item for item in session.items if not is_wanted(item.nodeid.partition("::")[2])]
            each(chain(_breadth_first(wanted, recorder), _breadth_first(rest, recorder)))
            return True

    signal.signal(signal.SIGVTALRM, stop)
    Interceptor(recorder).install()
    # The project's own options may need plugins, or write reports into its folder.
    options = ["-q", "--capture=no", "-o", "addopts=", "-p", "no:cacheprovider", "-W", "ignore"]
    sys.dont_write_bytecode = True
    status = pytest.main([path, *options, "--continue-on-collection-errors"], [Plugin()])
    if status in _FAILURES or not tests:
        why = errors[0] if errors else _FAILURES.get(status, "pytest found no test there")
        raise Unfit(f"--tests {path}: {why}")


def _breadth_first(items: list[Any], recorder: Recorder) -> Iterator[Task]:
    """Every test gets one set of parameters before any gets a second."""
    turns, dull = Counter[str](), Counter[str]()

    def family(item: Any) -> str:
        return re.sub(r"\[.*|_?\d+$", "", item.nodeid)

    def turn(item: Any) -> int:
        turns[family(item)] += 1
        return turns[family(item)]

    def run(item: Any) -> None:
        before = recorder.count
        recorder.begin(_PATIENCE)
        signal.setitimer(signal.ITIMER_VIRTUAL, _TEST_S)
        with contextlib.suppress(Enough):
            try:
                item.ihook.pytest_runtest_protocol(item=item, nextitem=None)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        dull[family(item)] = 0 if recorder.count > before else dull[family(item)] + 1

    for item in sorted(random.Random(0).sample(items, len(items)), key=turn):
        if dull[family(item)] < max(_MOST_DULL, turns[family(item)] / 10):
            yield item.nodeid, partial(run, item)
