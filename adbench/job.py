"""One attempt at one variant in one environment: what it needs, and what its worker is asked."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from adbench import machine
from adbench.cases.case import Case, Code, Variant
from adbench.environments.environment import Environment
from adbench.once.lowering import Lacking, Source
from adbench.runners import runners
from adbench.supervisor import Bounds
from adbench.verdict import in_range

DEFAULT_TIMEOUT_S = 300.0
DEFAULT_MEMORY_BYTES = 8 * 2**30

# Each mapping costs kernel memory, and some systems allow two billion.
_MOST_MAPPINGS_TO_FILL = 2**21
_LEAK_SAMPLES = 16


@dataclass(frozen=True)
class Options:
    """What the user set for the whole sweep. These limits replace a case's own."""

    timeout_s: float | None = None
    memory_bytes: int | None = None
    opt_in: bool = False


@dataclass(frozen=True)
class Job:
    case: Case
    variant: Variant
    environment: Environment
    options: Options
    attempt: int = 1

    @property
    def code(self) -> Code:
        return self.variant.code[self.environment.framework]

    @cached_property
    def source(self) -> Source:
        if self.variant.once:
            return runners()[self.environment.framework].lower(self.variant.once.plan)
        return Source(self.code.text)

    @cached_property
    def case_hash(self) -> str:
        return self.case.hash(self.variant, self.environment.framework)

    @property
    def bounds(self) -> Bounds:
        limits = self.variant.settings.limits
        return Bounds(
            run_s=self.options.timeout_s or limits.timeout or DEFAULT_TIMEOUT_S,
            memory_bytes=self.options.memory_bytes or limits.memory or DEFAULT_MEMORY_BYTES,
        )

    @property
    def variables(self) -> dict[str, str]:
        settings, runner = self.variant.settings, runners()[self.environment.framework]
        device = runner.job_variables(gpu=settings.needs.gpu)
        return {**self.environment.variables, **device, **settings.env}

    @property
    def may_start_warm(self) -> bool:
        """A job that measures its own process must not share pages, or a driver, with another."""
        settings = self.variant.settings
        measures = settings.repetition or settings.ladder or settings.limits.free_mappings
        return not (measures or settings.needs.gpu or self.unmet_need())

    def unmet_need(self) -> str | None:
        settings = self.variant.settings
        try:
            used = {name.lower(): "" for name in self.source.packages}
        except Lacking as lack:
            return f"{self.environment.framework} has no function `{lack}`"
        for name, versions in (used | settings.needs.packages).items():
            found = self.environment.packages.get(name)
            if not in_range(found, versions):
                return f"needs {name}{versions}, and the environment has {found or 'none'}"
        if settings.needs.gpu and not self.environment.gpu:
            return "needs a GPU, and the environment has none"
        if settings.opt_in and not self.options.opt_in:
            return f"runs only with --opt-in: {settings.opt_in}"
        if settings.repetition or settings.limits.free_mappings:
            limit = machine.mapping_limit()
            if limit is None:
                return "needs Linux, to count a process's memory mappings"
            if settings.limits.free_mappings and limit > _MOST_MAPPINGS_TO_FILL:
                return f"vm.max_map_count is {limit:,}, which is too many mappings to use up"
        return None

    def request(self, channel: str) -> dict[str, Any]:
        settings, once = self.variant.settings, self.variant.once
        return {
            "channel": channel,
            "kind": "script" if self.code.kind == "script" else "native",
            "path": str(self.code.path.resolve()),
            # The text that was hashed is the text that runs, even if the file is edited meanwhile.
            "code": self.source.text,
            "wants_plain": once is not None and once.checks_plain,
            "wants_value": bool(once) or settings.expected is not None,
            "gauge": "cost" if settings.ladder else "footprint" if settings.repetition else "none",
            "steps": self._steps(),
        }

    def _steps(self) -> list[dict[str, Any]]:
        """Each step calls `run` some `times` and then takes a point. The first may warm up."""
        settings = self.variant.settings
        params, ladder, repetition = settings.params, settings.ladder, settings.repetition
        steps: list[dict[str, Any]] = [{"at": 1, "times": 1, "params": params}]
        if ladder:
            steps = [
                {"at": size, "times": 1, "params": {**params, ladder.parameter: size}}
                # The smallest size again at the end shows whether the machine has slowed down.
                for size in [*ladder.sizes, ladder.sizes[1]]
            ]
        elif repetition:
            stride = math.ceil(repetition.count / _LEAK_SAMPLES)
            end = repetition.warmup + repetition.count
            stops = [*range(repetition.warmup, end, stride), end]
            steps = [
                {"at": stop, "times": stop - start, "params": params}
                for start, stop in zip([0, *stops], stops, strict=False)
            ]
        if settings.limits.free_mappings:
            steps[min(1, len(steps) - 1)]["free_mappings"] = settings.limits.free_mappings
        return steps
