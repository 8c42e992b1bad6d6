"""The environments that a bisect searches: a package's releases, or a list of the user's."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from adbench.cases.case import Variant
from adbench.environments.spec import Pin
from adbench.errors import UsageError
from adbench.frameworks.registry import frameworks, owner
from adbench.frameworks.targets import Target, parse_targets, pinned_target, read_specs


@dataclass(frozen=True)
class Candidates:
    package: str
    # In order, each under its name. A yanked release has no target.
    targets: dict[str, Target | None]
    # What goes before a name in a sentence.
    prefix: str = ""


def released(
    package: str, ends: tuple[str, str], specs: Sequence[str], variant: Variant
) -> Candidates:
    try:
        low, high = sorted(map(Version, ends))
    except InvalidVersion as error:
        raise UsageError(f"--from and --to are versions such as 0.4.28: {error}") from None
    fixed = read_specs(specs)
    if len(fixed) > 1 or any(spec.path or spec.pin(package) for spec in fixed):
        raise UsageError(
            f"--env: give pins for packages other than {package}, as in NAME==VERSION; "
            "to search a list of environments, leave out --from and --to"
        )
    held = [pin for spec in fixed for pin in spec.pins]
    named = [package, *(pin.name for pin in held)]
    framework = frameworks()[owner(named, frameworks()) or variant.frameworks[0]]
    if framework.name not in variant.code:
        raise UsageError(f"--package: {package} is for {framework.name}, and this case is not")
    targets: dict[str, Target | None] = {}
    for release in framework.releases(package):
        version = release.version
        if low <= version <= high and (not version.is_prerelease or version in (low, high)):
            target = pinned_target(framework, [Pin(package, str(version)), *held])
            targets[str(version)] = None if release.yanked else target
    return Candidates(package, targets, f"{package} ")


def listed(package: str | None, specs: Sequence[str], variant: Variant) -> Candidates:
    targets = parse_targets(specs)
    if len(targets) < 2:
        raise UsageError("give --package, --from and --to, or two or more environments with --env")
    framework = targets[0].framework
    if framework.name not in variant.code or any(t.framework is not framework for t in targets):
        able = " or ".join(variant.code)
        raise UsageError(f"--env: give environments of one framework; this case is for {able}")
    names = [target.spec.label for target in targets]
    if len(set(names)) < len(names):
        names = [str(target.spec.path or target.spec.label) for target in targets]
    return Candidates(package or framework.package, dict(zip(names, targets, strict=True)))
