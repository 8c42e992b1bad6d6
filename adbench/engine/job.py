"""One attempt at one variant in one environment, and what it needs in order to run."""

import hashlib
import json
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from adbench.cases.called import tests_in
from adbench.cases.case import Case, Code, Variant
from adbench.environments.environment import Environment
from adbench.frameworks.interface import Framework
from adbench.frameworks.lowering import Source, Unsupported
from adbench.frameworks.registry import frameworks
from adbench.process import machine
from adbench.process.fork_server import ServerSpec
from adbench.process.supervisor import Bounds
from adbench.versions import in_range

DEFAULT_TIMEOUT_S = 300.0
DEFAULT_MEMORY_BYTES = 8 * 2**30

# Each mapping costs kernel memory, and some systems allow two billion.
_MOST_MAPPINGS_TO_FILL = 2**21


@dataclass(frozen=True)
class Options:
    """What the user set for the whole sweep. These limits replace a case's own."""

    timeout_s: float | None = None
    memory_bytes: int | None = None
    opt_in: bool = False
    # Each job gets several attempts, in order to count its failures.
    repeated: bool = False
    on_progress: Callable[[str], None] | None = None


@dataclass(frozen=True)
class Job:
    case: Case
    variant: Variant
    environment: Environment
    options: Options
    attempt: int = 1
    starts_fresh: bool = False
    # Its code lies in a folder of copies, which it runs in.
    runs_in_place: bool = False

    @property
    def framework(self) -> Framework:
        return frameworks()[self.environment.framework]

    @property
    def code(self) -> Code:
        return self.variant.code[self.environment.framework]

    def with_code(self, code: Code, **settings: Any) -> "Job":
        """The same job with this code, and with these of its settings changed."""
        changed = self.variant.settings.model_copy(update=settings)
        codes = {self.environment.framework: code}
        return replace(self, variant=replace(self.variant, code=codes, settings=changed))

    @property
    def uncalled_tests(self) -> list[str]:
        """Those that a script defines, and leaves for pytest to call."""
        if (code := self.code).kind != "script":
            return []
        return tests_in(code.text, self.framework.language, code.path.name)

    @cached_property
    def source(self) -> Source:
        if self.variant.once:
            return self.framework.lower(self.variant.once.plan)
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
        settings = self.variant.settings
        device = self.framework.device_variables(gpu=settings.needs.gpu)
        return {**self.environment.variables, **device, **settings.env}

    @property
    def server_spec(self) -> ServerSpec | None:
        """The fork server that this job can start from, or None if it needs a fresh process."""
        settings = self.variant.settings
        # A job that measures its own process must not share pages, or a GPU driver, with another.
        measures = settings.repetition or settings.ladder or settings.limits.free_mappings
        # On macOS, system libraries abort in a fork that does not exec.
        can_fork = not (measures or settings.needs.gpu) and sys.platform == "linux"
        if self.starts_fresh or not can_fork or self.unmet_need():
            return None
        preload = self.framework.preload(self.source.text, self.code.path.resolve().parent)
        return ServerSpec(self.environment.server_command, preload, tuple(self.variables.items()))

    @property
    def conditions(self) -> dict[str, Any]:
        """Further facts that bear on the outcome, for the row's `extra`."""
        limits = {"timeout_s": self.bounds.run_s, "memory_bytes": self.bounds.memory_bytes}
        local = self.environment.local_builds
        facts: dict[str, Any] = {"limits": limits, **self.digests}
        return facts | ({"local_builds": local} if local else {})

    @cached_property
    def digests(self) -> dict[str, str]:
        """What `case_hash` leaves out, and cannot take in without changing users' stored hashes."""
        found = {}
        if self.variant.once:
            with suppress(Unsupported):
                found["generated_code"] = _digest(self.source.text)
        else:
            found["imported_files"] = _digest(
                json.dumps(sorted(self.code.imported_digests.items()))
            )
        if not self.case.is_in_corpus:
            found["script_id"] = _digest(str(self.case.path.resolve()))
        return found

    def unmet_need(self) -> str | None:
        settings = self.variant.settings
        try:
            used = {name.lower(): "" for name in self.source.packages}
        except Unsupported as lack:
            return f"{self.environment.framework} does not support `{lack}`"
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


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
