"""Choose the variant and the framework of each test in an exported pytest file."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from adbench.cases.case import DEFAULT_VARIANT, Case, Variant
from adbench.engine import planning
from adbench.engine.job import Job, Options
from adbench.errors import UsageError
from adbench.frameworks.lowering import Unsupported
from adbench.frameworks.python.language import PYTHON
from adbench.frameworks.registry import frameworks, frameworks_of
from adbench.frameworks.targets import parse_targets
from adbench.tomlfile import suggest

_NAMED = 5


def framework_named(name: str | None, specs: Sequence[str]) -> str | None:
    """The one that `--framework` and `--env` agree on, if they name any."""
    names = {target.framework.name for target in parse_targets(specs)}
    names |= {name.strip().lower()} if name is not None else set()
    usable = [framework.name for framework in frameworks_of(PYTHON)]
    if len(names) > 1:
        raise UsageError(f"--env and --framework name {' and '.join(sorted(names))}; choose one")
    for found in names - set(usable):
        raise UsageError(f"pytest tests cannot be written for {found!r}; {suggest(found, usable)}")
    return next(iter(names), None)


def choose_jobs(
    cases: Sequence[Case],
    patterns: Sequence[str],
    framework: str | None,
    options: Options,
    say: Callable[[str], None],
) -> list[Job]:
    """One for each case, or for each variant that the patterns match, in no environment yet."""
    chosen = {c.id: list(c.variants.values()) for c in planning.select_variants(cases, patterns)}
    cases = [case for case in cases if case.id in chosen]
    framework = framework or _common_framework(cases)
    jobs: list[Job] = []
    left_out: list[str] = []
    for case in cases:
        each = (_job(case, variant, framework, options) for variant in chosen[case.id])
        found = [job for job in each if job]
        jobs += found if patterns else found[:1]
        left_out += [] if found else [case.id]
    lack = f"no code for {framework or 'Python'}"
    names = ", ".join(left_out[:_NAMED]) + (", ..." if len(left_out) > _NAMED else "")
    if not jobs:
        raise UsageError(f"{names}: {lack}, so no test can be written")
    if left_out:
        say(f"Cases left out, with {lack}: {len(left_out)} ({names}).")
    for job in jobs:
        if job.uncalled_tests:
            raise UsageError(f"{job.code.path} has tests already; hand it over as it is")
    return jobs


def _python_frameworks(variant: Variant) -> list[str]:
    """The one that it was reported to comes first."""
    order = [*(known.framework for known in variant.known[:1]), *variant.frameworks, *variant.code]
    usable = [framework.name for framework in frameworks_of(PYTHON)]
    return [name for name in dict.fromkeys(order) if name in usable and name in variant.code]


def _common_framework(cases: Sequence[Case]) -> str | None:
    """Of those for which every Python case has code, the one to which most were reported."""
    able = [names for c in cases if (names := _python_frameworks(c.variants[DEFAULT_VARIANT]))]
    homes = Counter(names[0] for names in able)
    return next((name for name, _ in homes.most_common() if all(name in n for n in able)), None)


def _job(case: Case, variant: Variant, framework: str | None, options: Options) -> Job | None:
    for name in _python_frameworks(variant):
        job = Job(case, variant, frameworks()[name].environment(""), options)
        with suppress(Unsupported):
            if framework in (None, name) and job.source:
                return job
    return None
