"""What the engine asks of a framework."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

from adbench.environments.environment import Environment
from adbench.environments.spec import Spec
from adbench.once.lowering import Source
from adbench.once.plan import Plan


@dataclass(frozen=True)
class Preparation:
    say: Callable[[str], None]
    julia_bridge: str = "juliacall"
    # Is told of an environment before its last probe, and so perhaps without its packages.
    foresee: Callable[[Environment], None] = lambda _: None


@dataclass(frozen=True)
class Check:
    """One line of `adbench doctor`. It is in order if it has no remedy."""

    subject: str
    found: str
    remedy: str = ""


class Runner(Protocol):
    # One line that says how to get this framework, for when `default_spec` has none.
    how_to_add: str

    def default_spec(self) -> Spec | None:
        """The environment to use when none is named. It never needs a download."""

    def claims(self, spec: Spec) -> bool:
        """Whether the spec is for this framework. Raises `UsageError` if so but ill-formed."""

    def prepare(self, spec: Spec, preparation: Preparation) -> Environment:
        """Build or find the environment, and check that it starts. Raises `HarnessError`."""

    def job_variables(self, *, gpu: bool) -> Mapping[str, str]:
        """Environment variables that choose the device."""

    def preload(self, code: str, folder: Path) -> tuple[str, ...]:
        """What a warm parent may load ahead of this code, which lies in `folder`."""

    def lower(self, plan: Plan) -> Source:
        """A written-once computation, as this framework's code. Raises `Lacking`."""

    def encode(self, request: Mapping[str, Any]) -> str:
        """The request, in a format that the worker's standard library reads."""

    def checks(self) -> Iterator[Check]:
        """What `adbench doctor` says of the tools that this framework needs."""
