"""From cases and specs to ready environments and jobs."""

import fnmatch
import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from adbench.cases.case import Case
from adbench.environments.environment import Environment
from adbench.environments.spec import Spec, parse_specs
from adbench.errors import HarnessError, UsageError
from adbench.job import Job, Options
from adbench.runners import runners
from adbench.runners.protocol import Preparation


@dataclass(frozen=True)
class Target:
    """An environment that has been asked for, and not yet prepared."""

    framework: str
    spec: Spec


def select_variants(cases: Sequence[Case], patterns: Sequence[str]) -> list[Case]:
    if not patterns:
        return list(cases)
    names = [name for case in cases for name in case.variants]
    chosen: set[str] = set()
    for pattern in patterns:
        if not (matches := fnmatch.filter(names, pattern)):
            raise UsageError(f"--variant: {pattern!r} matches none; `adbench list` shows them")
        chosen.update(matches)
    return _narrowed(cases, lambda _, name: name in chosen)


def parse_shard(text: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", "1/1" if text is None else text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard: found {text!r}; write I/N with I from 1 to N, as in 2/4")
    return int(match[1]), int(match[2])


def select_shard(cases: Sequence[Case], shard: tuple[int, int]) -> list[Case]:
    """By name alone, so that machines agree, and a new case moves no other."""
    number, count = shard

    def is_ours(case: Case, name: str) -> bool:
        digest = hashlib.sha256(f"{case.id}\0{name}".encode(errors="replace")).digest()
        return int.from_bytes(digest) % count == number - 1

    return _narrowed(cases, is_ours)


def _narrowed(cases: Sequence[Case], keep: Callable[[Case, str], bool]) -> list[Case]:
    narrowed = (
        replace(case, variants={n: v for n, v in case.variants.items() if keep(case, n)})
        for case in cases
    )
    return [case for case in narrowed if case.variants]


def choose_targets(
    cases: Sequence[Case], texts: Sequence[str], preparation: Preparation
) -> list[Target]:
    """The environments in which these cases have code to run."""
    wanted = {framework for case in cases for framework in case.frameworks}
    targets = [Target(framework_of(spec), spec) for spec in parse_specs(texts)]
    if not texts:
        for framework in sorted(wanted):
            if spec := runners()[framework].default_spec():
                targets.append(Target(framework, spec))
            else:
                preparation.say(runners()[framework].how_to_add)
    if not any(target.framework in wanted for target in targets):
        raise UsageError(
            f"nothing to run: these cases are for {' or '.join(sorted(wanted))}, and no "
            "environment is; name one with --env"
        )
    return [target for target in targets if target.framework in wanted]


def framework_of(spec: Spec) -> str:
    for framework, runner in runners().items():
        if runner.claims(spec):
            return framework
    raise UsageError(f"--env: {spec.path} is no Python, venv or folder with a Project.toml")


def prepare_all(
    targets: Sequence[Target], preparation: Preparation
) -> tuple[list[Environment], list[str]]:
    """The environments that are ready, and why each of the others is not."""
    ready: dict[str, Environment] = {}
    failures = []
    for target in targets:
        try:
            environment = runners()[target.framework].prepare(target.spec, preparation)
            ready.setdefault(environment.id, environment)
        except HarnessError as error:
            failures.append(f"environment {target.spec.label}: {error}")
            preparation.say(f"Cannot use {target.spec.label}; the reason follows at the end")
    return list(ready.values()), failures


def prepare_every(
    cases: Sequence[Case], texts: Sequence[str], preparation: Preparation
) -> list[Environment]:
    """For a command that cannot go on without all of them."""
    ready, failures = prepare_all(choose_targets(cases, texts, preparation), preparation)
    if failures:
        raise HarnessError("\n".join(failures))
    return ready


def plan(
    cases: Sequence[Case], environments: Sequence[Environment], options: Options, repeat: int = 1
) -> Iterator[Job]:
    """One environment after another, so that few warm parents live at once.

    Ladders go first: they take longest, and one started last would leave other cores idle.
    """
    variants = [(case, variant) for case in cases for variant in case.variants.values()]
    variants.sort(key=lambda pair: pair[1].settings.ladder is None)
    for environment in environments:
        for attempt in range(1, repeat + 1):
            for case, variant in variants:
                if environment.framework in variant.code:
                    yield Job(case, variant, environment, options, attempt)
