"""Estimate which versions of its dependencies a Julia release was used with in its day.

A registry has no dates, but it has an order of events. When a later release first requires
version 1.6 of a dependency, the releases before it were most likely used with those before 1.6.
"""

from collections.abc import Iterable, Mapping

from packaging.version import Version

from adbench.frameworks.julia.registries import Package


def contemporaries(
    package: Package, version: Version, dependencies: Iterable[Package], known: Mapping[str, str]
) -> Iterable[tuple[Package, Version]]:
    """The newest version to allow of each dependency. Each comes before those that it uses.

    `known` has versions that need no estimate. A dependency that nothing bounds is left out.
    """
    chosen = [(package, version)]
    for dependency in dependencies:
        name = dependency.name
        if not any(user.bounds(used, name) for user, used in chosen):
            continue
        floor = max(user.floor(used, name) for user, used in chosen)
        later_floors = {
            user.floor(later.version, name)
            for user, used in chosen
            for later in user.releases
            if later.version > used
        }
        fitting = [
            release.version
            for release in dependency.releases
            if not release.yanked
            and all(user.accepts(used, name, release.version) for user, used in chosen)
            and not any(floor < later <= release.version.release for later in later_floors)
        ]
        fitting = [each for each in fitting if str(each) == known.get(name)] or fitting
        if fitting:
            chosen.append((dependency, fitting[-1]))
    return chosen[1:]
