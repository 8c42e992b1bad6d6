"""Ask an environment what it holds."""

import hashlib
import json
import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.utils import canonicalize_name

from adbench.errors import HarnessError
from adbench.process.supervisor import Bounds, supervise

# Long enough to precompile a Julia framework on a slow machine.
_PROBE_BOUNDS = Bounds(start_s=3600, run_s=3600, memory_bytes=2**62)

# These would change a verdict without showing in `case_hash` or `env_id`.
_WITHHELD_PREFIXES = ("PYTHON", "JULIA_")
_PASSED_ON = {"JULIA_DEPOT_PATH", "JULIA_CPU_TARGET"}


@dataclass(frozen=True)
class Description:
    packages: dict[str, str]
    local_builds: dict[str, str]
    roots: dict[str, str]
    gpu: str


class ProbeFailed(HarnessError):
    """The environment does not start. `cause` says why, in one line."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


def inherited_variables(withheld: tuple[str, ...]) -> dict[str, str]:
    """The user's variables that a job gets. `withheld` has a framework's own prefixes."""
    return {
        name: value
        for name, value in os.environ.items()
        if name in _PASSED_ON or not name.startswith(_WITHHELD_PREFIXES + withheld)
    }


def probe(command: Sequence[str], variables: Mapping[str, str], failure: str) -> Description:
    """Run `command OUTPUT` as a job, and read the description that it writes."""
    try:
        found = _describe(command, variables, failure)
    except OSError as error:
        raise HarnessError(f"adbench could not probe it: {error}") from None
    commits = {name: _commit(folder) for name, folder in found["sources"].items()}
    local = {**commits, **found["revisions"]}
    roots = dict.fromkeys(found["roots"], "<env>")
    roots |= {folder: f"<src>/{name}" for name, folder in found["sources"].items()}
    return Description(
        packages={canonicalize_name(name): v for name, v in sorted(found["packages"].items())},
        # adbench itself may be installed from a checkout, and is not under test.
        local_builds={canonicalize_name(n): c for n, c in local.items() if n != "adbench-corpus"},
        roots=roots,
        gpu=found["gpu"],
    )


def _describe(command: Sequence[str], variables: Mapping[str, str], failure: str) -> Any:
    with tempfile.TemporaryDirectory(prefix="adbench-") as folder:
        output = Path(folder, "description.json")
        seen = supervise([*command, str(output)], variables, Path(folder), _PROBE_BOUNDS)
        if seen.fault:
            raise HarnessError(seen.fault)
        if seen.status != 0 or not output.exists():
            lines = seen.log.strip().splitlines()
            shown = lines if len(lines) <= 10 else [*lines[:5], "...", *lines[-4:]]
            ending = f"ended with {seen.signal or f'status {seen.status}'}"
            raise ProbeFailed(
                "\n  ".join([failure, *(shown or [f"it printed nothing, and {ending}"])]),
                lines[-1] if lines and not seen.signal else f"it {ending}",
            )
        return json.loads(output.read_bytes())


def _commit(folder: str) -> str:
    """The commit of a source folder, with a digest of its uncommitted changes."""

    def git(*arguments: str) -> bytes:
        return subprocess.check_output(["git", "-C", folder, *arguments], stderr=subprocess.DEVNULL)

    try:
        commit, changes = git("rev-parse", "HEAD").decode().strip(), git("diff", "HEAD", "--", ".")
    except (OSError, subprocess.CalledProcessError):
        return ""
    return f"{commit}+{hashlib.sha256(changes).hexdigest()[:8]}" if changes else commit
