"""Run a case on the releases of a package, to find the one at which it changes."""

from collections.abc import Iterator
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from adbench import terminal
from adbench.cases.discovery import find_variant
from adbench.cases.writing import known_text
from adbench.engine.execution import execute
from adbench.engine.job import Job, Options
from adbench.engine.runner import new_run_id, open_folder
from adbench.environments.platforms import require_unix
from adbench.environments.spec import parse_pins
from adbench.errors import HarnessError, UsageError
from adbench.frameworks.interface import Preparation
from adbench.frameworks.registry import frameworks, owner
from adbench.frameworks.targets import parse_targets
from adbench.judging.signature import pattern_for
from adbench.outcome import UNDECIDED, Outcome
from adbench.results import dataset
from adbench.triage.edge import Edge, Trial, find_edge


def bisect(
    argument: str,
    *,
    variant_name: str,
    package: str,
    ends: tuple[str, str],
    pins: str | None,
    folder: Path,
    options: Options,
) -> None:
    require_unix()
    out, package = terminal.console(), canonicalize_name(package.strip())
    case, variant = find_variant(argument, variant_name)
    try:
        low, high = sorted(map(Version, ends))
    except InvalidVersion as error:
        raise UsageError(f"--from and --to are versions such as 0.4.28: {error}") from None
    fixed = [target.spec for target in parse_targets([pins] if pins else [])]
    if len(fixed) > 1 or any(spec.path or spec.pin(package) for spec in fixed):
        raise UsageError(f"--env: give pins for packages other than {package}, as in NAME==VERSION")
    named = [package, *(pin.name for spec in fixed for pin in spec.pins)]
    framework = frameworks()[owner(named, frameworks()) or variant.frameworks[0]]
    if framework.name not in variant.code:
        raise UsageError(f"--package: {package} is for {framework.name}, and this case is not")
    releases = {
        str(release.version): release
        for release in framework.releases(package)
        if low <= release.version <= high
        and (not release.version.is_prerelease or release.version in (low, high))
    }
    open_folder(folder, [case])
    run_id, say = new_run_id(), terminal.narrator()

    def attempt(version: str) -> Trial | None:
        try:
            if releases[version].yanked:
                raise HarnessError("it was yanked")
            spec = parse_pins(",".join([f"{package}=={version}", *(s.label for s in fixed)]))
            environment = framework.prepare(spec, Preparation(say))
            row = execute(Job(case, variant, environment, options), run_id)
        except HarnessError as error:
            say(f"{package} {version}: stepped over: {terminal.one_line(str(error), 200)}")
            return None
        dataset.append(folder, [row])
        if row["outcome"] in UNDECIDED:
            say(f"{package} {version}: stepped over: {row['outcome']}: {row['message']}")
            return None
        trial = Trial(version, row["outcome"], row["signature"])
        say(f"{package} {version}: {trial}")
        return trial

    edge = find_edge(list(releases), attempt)
    out.print()
    say(f"It changes between {package} {edge.before.version} and {edge.after.version}.")
    for trial in edge.before, edge.after:
        terminal.paragraph(out, f"{trial.version}: {trial}", 2)
    if edge.stepped_over:
        say(f"Between them, and stepped over: {', '.join(edge.stepped_over)}.")
    out.print()
    for block in known_blocks(edge, package, variant.name):
        out.print(terminal.printable(block), soft_wrap=True)


def known_blocks(edge: Edge, package: str, variant: str) -> Iterator[str]:
    """TOML for each side that fails. Its range ends at releases that were seen to fail."""
    for oldest, newest in (edge.first, edge.before), (edge.after, edge.last):
        near = newest if newest is edge.before else oldest
        if near.outcome == Outcome.PASS:
            continue
        causes = {(t.outcome, pattern_for(t.signature or "")) for t in (oldest, newest)}
        span = f">={oldest.version},<={newest.version}"
        span = span if len(causes) == 1 and oldest is not newest else f"=={near.version}"
        pattern = pattern_for(near.signature or "")
        known = {"when": {package: span}, "outcome": near.outcome, "signature": pattern}
        yield known_text(known, variant)
