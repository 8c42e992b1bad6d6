"""What adbench asks of a framework.

`adbench list` imports every framework, so a method that needs NumPy, psutil or the network
imports them when it is called.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from adbench.environments.environment import Environment
from adbench.environments.spec import Spec
from adbench.errors import UsageError
from adbench.frameworks.derivative import Derivative
from adbench.frameworks.language import Language, SignatureRules
from adbench.frameworks.lowering import Source
from adbench.outcome import Finding

if TYPE_CHECKING:
    from adbench.environments.release import Release
    from adbench.language.plan import Plan


@dataclass(frozen=True)
class Preparation:
    """How to prepare an environment. `say` shows a line of progress."""

    say: Callable[[str], None]
    julia_bridge: str = "juliacall"
    # The requirements of `--with`, for every environment that is built.
    additions: Sequence[str] = ()
    # Called once the commands are known. That is early, so `packages` may be empty.
    on_launchable: Callable[[Environment], None] = lambda _: None

    def pass_over_additions(self, spec: Spec) -> None:
        if self.additions:
            self.say(f"--with adds only to Python environments that are built, not to {spec.label}")


@dataclass(frozen=True)
class Diagnosis:
    """One line of `adbench doctor`. One without a remedy is sound."""

    subject: str
    found: str
    remedy: str = ""


class Framework(ABC):
    """Subclass `PythonFramework` or `JuliaFramework`, which leave only the facts and `lower`."""

    name: str
    language: Language
    # The package whose version is the framework's, and a release of it to suggest to users.
    package: str
    example: str
    # The top-level modules whose import shows that a script is for this framework.
    modules: Sequence[str]
    # Packages that belong with it, whose versions a report shows too.
    related: Sequence[str] = ()
    # Its own dependencies whose versions its maintainers ask for in a bug report.
    built_on: Sequence[str] = ()
    # It gets the scripts, SPECs and paths of its language that name no framework.
    is_default = False
    # Names that `--env` accepts for a list of SPECs.
    named_environments: Mapping[str, Sequence[str]] = {}
    # Set for every job. The user's own variables with a `withheld` prefix are not passed on.
    variables: Mapping[str, str] = {}
    withheld: tuple[str, ...] = ()
    # Whether a hunt adds `jit`, because one compilation costs less than one for each operation.
    hunts_under_jit = False
    # Whether the worker has a dialect for it, which `hunt --in` needs.
    hunts_in_libraries = False
    # The seconds after which a hunt takes a small program to hang.
    hang_s = 60
    # The most programs that a hunt judges at once. A hunt that stops loses those under way.
    hunts_together = 100
    # Variables that make a hunt's programs compile sooner. A finding is confirmed without them.
    hunt_variables: Mapping[str, str] = {}
    # Whether a plain value is its own work, and so its fault if it is wrong.
    computes_values = True
    signature_rules = SignatureRules()
    # How to get a build for GPUs, if its probe can find one.
    gpu_advice = ""

    @abstractmethod
    def lower(self, plan: "Plan") -> Source:
        """A written-once computation, as this framework's code. Raises `Unsupported`."""

    def lower_to_primitives(self, plan: "Plan") -> Source | None:
        """A reusable program that gives the names of the framework's own operations in a plan.

        Its result is their bytes, with spaces between. A name ends in [] if an operand is an array.
        """
        return None

    def device_variables(self, *, gpu: bool) -> Mapping[str, str]:
        """Environment variables that choose the device."""
        return {}

    def excuse(self, kind: str, message: str) -> Finding | None:
        """The finding for an exception from generated code, if it is nobody's failure."""
        return None

    @property
    def how_to_add(self) -> str:
        return f"{self.name} is not set up: add it with --env {self.package}=={self.example}."

    def how_to_install(self, package: str) -> str:
        """What to do about a package that a case imports, and its environment lacks."""
        return "add it there"

    @property
    def packages(self) -> tuple[str, ...]:
        """The names that mean this framework in a SPEC, or in a known failure's `when`."""
        return self.package, *self.related

    def environment(self, label: str, **facts: Any) -> Environment:
        return Environment(self.name, self.package, self.language.name, label, **facts)

    @abstractmethod
    def default_spec(self) -> Spec | None:
        """The environment to use when none is named. It never needs a download."""

    @abstractmethod
    def can_use(self, path: Path) -> bool:
        """Whether the path is a ready environment of this framework's language."""

    def check_pins(self, spec: Spec) -> None:  # noqa: B027
        """Raises `UsageError` if no environment can be built from these pins."""

    @abstractmethod
    def releases(self, package: str) -> Sequence["Release"]:
        """The published releases of a package, oldest first."""

    @abstractmethod
    def prepare(self, spec: Spec, preparation: Preparation) -> Environment:
        """Build or find the environment, and check that it starts. Raises `HarnessError`."""

    @abstractmethod
    def preload(self, code: str, folder: Path) -> tuple[str, ...]:
        """What a fork server may import ahead of this code, whose file is in `folder`."""

    @abstractmethod
    def encode(self, request: Mapping[str, Any]) -> str:
        """The request, in a format that the worker's standard library reads."""

    @abstractmethod
    def diagnoses(self) -> Iterator[Diagnosis]:
        """What `adbench doctor` says of the tools that this framework needs."""

    @abstractmethod
    def packages_under_test(self, imports: Collection[str]) -> list[str]:
        """The packages whose versions `adbench new` records for a script with these imports."""

    @abstractmethod
    def export_pins(
        self, code: str, installed: Mapping[str, str], needed: Collection[str], *, gpu: bool
    ) -> dict[str, str]:
        """The packages that an exported script must install, with their versions."""

    def derivative_lines(self, wanted: Derivative, code: str) -> list[str]:
        """Statements that set `found`, to go after the `code` of a check."""
        raise UsageError(f"no script can be written of a check on {self.name}")

    def export_facts(self, code: str) -> Mapping[str, Any]:
        """Further variables for the language's export template."""
        return {}
