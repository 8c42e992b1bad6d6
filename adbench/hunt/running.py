"""What hunts share, wherever their programs come from: the budget, the workers and the ledger."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from adbench.engine.threads import run_parallel
from adbench.environments.environment import Environment
from adbench.hunt.ledger import Ledger
from adbench.hunt.scope import Scope
from adbench.process.fork_server import ForkServers

Task = Callable[[threading.Event], None]

_PROGRESS_S = 15


@dataclass
class Hunt(ABC):
    environments: Sequence[Environment]
    scope: Scope
    ledger: Ledger
    seed: int
    say: Callable[[str], None]
    # Failures of the harness, which must neither end the hunt nor pass unnoticed.
    faults: list[str] = field(default_factory=list, init=False)
    servers: ForkServers = field(init=False)
    # What lasts until the hunt ends.
    held: ExitStack = field(default_factory=ExitStack, init=False)
    workers: int = field(default=1, init=False)
    _next_line: float = field(default=0.0, init=False)

    def __post_init__(self) -> None:
        self.servers = ForkServers(self.say)

    @abstractmethod
    def stages(self, began: float, budget_s: float) -> Iterator[Iterable[Task]]:
        """Each starts when all tasks of the last have ended."""

    def run(self, budget_s: float, workers: int) -> bool:
        """False if the budget ended it."""
        began, self.workers = time.monotonic(), workers
        with self.held, self.servers:
            try:
                with suppress(TimeoutError):
                    for tasks in self.stages(began, budget_s):
                        run_parallel(tasks, workers, _perform, began + budget_s)
                    return True
                return False
            finally:
                self.ledger.count(own_s=time.process_time())

    def finish(self, *, is_strict: bool) -> None:  # noqa: B027
        """Say what it covered, however it ended."""

    def tell_progress(self, where: str, *, is_due: bool = False) -> None:
        if (now := time.monotonic()) > self._next_line or is_due:
            self._next_line, record = now + _PROGRESS_S, self.ledger.record
            self.say(f"{where}: {record.programs:,} programs, {record.checks:,} checks")

    def peers_of(self, environment: Environment) -> list[Environment]:
        return [other for other in self.environments if other.framework == environment.framework]


def _perform(task: Task, cancel: threading.Event) -> None:
    task(cancel)
