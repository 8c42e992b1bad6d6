"""`adbench doctor`."""

import sys
from collections.abc import Iterator

from adbench import __version__, locations, machine, terminal
from adbench.environments import cache
from adbench.errors import AdbenchError
from adbench.runners import runners
from adbench.runners.protocol import Check, Preparation


def doctor() -> None:
    out = terminal.console()
    terminal.paragraph(out, f"adbench {__version__} on {machine.operating_system()}", style="bold")
    for check in _checks():
        state, style = ("missing", "yellow") if check.remedy else ("ok", "green")
        terminal.paragraph(out, f"{state}: {check.subject}: {check.found}", style=style)
        if check.remedy:
            terminal.paragraph(out, check.remedy, 4)


def _checks() -> Iterator[Check]:
    gpus = []
    for framework, runner in reversed(runners().items()):
        if spec := runner.default_spec():
            try:
                environment = runner.prepare(spec, Preparation(lambda _: None))
                gpus.append(environment.gpu)
                yield Check(framework, f"{environment.packages.get(framework)} starts")
            except AdbenchError as error:
                yield Check(framework, "it is installed, but does not start", str(error))
        else:
            yield Check(framework, "not found", runner.how_to_add)
        yield from runner.checks()
    if gpu := next(filter(None, gpus), None):
        yield Check("GPU", gpu)
    else:
        remedy = "GPU variants are skipped. With an NVIDIA card, use --env 'jax[cuda12]==VERSION'."
        yield Check("GPU", "the installed JAX sees none", remedy)
    if limit := machine.mapping_limit():
        yield Check("leak measurement", f"a process may have {limit:,} memory mappings")
    else:
        yield Check("leak measurement", f"not possible on {sys.platform}", "Use Linux for leaks.")
    count = len(cache.built("python")) + len(cache.built("julia"))
    yield Check("cache", f"{locations.cache()} (environments built: {count})")
