"""A Julia registry and git repositories on disk, from which Julia installs with no server."""

import subprocess
from pathlib import Path

import tomli_w


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    command = ["git", "-C", folder, *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.check_output(command, text=True).strip()


class Registry:
    def __init__(self, folder: Path):
        self.depot, self._repositories = folder / "depot", folder / "repositories"
        self.path = self.depot / "registries/Local"
        self._index, self._files = {}, {}

    def publish(self, name, uuid, version, code="", bounds=None, yanked=False):
        """`bounds` has a range for each dependency, which is published already, and for Julia."""
        bounds = bounds or {}
        deps = {e["name"]: key for key, e in self._index.items() if e["name"] in bounds}
        source = self._repositories / name
        (source / "src").mkdir(parents=True, exist_ok=True)
        project = {"name": name, "uuid": uuid, "version": version, "deps": deps}
        (source / "Project.toml").write_text(tomli_w.dumps(project))
        (source / f"src/{name}.jl").write_text(f"module {name}\n{code}\nend\n")
        git(source, "init", "--quiet")
        git(source, "add", ".")
        git(source, "commit", "--quiet", "--message", version)
        tree = git(source, "rev-parse", "HEAD^{tree}")
        self._index[uuid] = {"name": name, "path": name}
        self._add(f"{name}/Package", name=name, uuid=uuid, repo=str(source))
        self._add(f"{name}/Versions", **{version: {"git-tree-sha1": tree, "yanked": yanked}})
        self._add(f"{name}/Deps", **{version: deps})
        self._add(f"{name}/Compat", **{version: bounds})
        own = "6d1c2a4e-0000-4000-8000-000000000000"
        self._add("Registry", name="Local", uuid=own, packages=self._index)

    def _add(self, stem, **entries):
        table = self._files[stem] = self._files.get(stem, {}) | entries
        file = self.path / f"{stem}.toml"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(tomli_w.dumps(table))
