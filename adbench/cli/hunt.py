"""`adbench hunt`."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from adbench import terminal
from adbench.engine import planning
from adbench.errors import HarnessError
from adbench.frameworks.interface import Preparation
from adbench.hunt.confirming import ANY_GRADIENT, case_for
from adbench.hunt.ledger import FILE, Ledger
from adbench.hunt.scope import Scope
from adbench.hunt.sweep import Hunt


def hunt(
    folder: Path,
    specs: Sequence[str],
    preparation: Preparation,
    *,
    budget_s: float,
    seed: int,
    workers: int,
    shard: str | None,
    only: Sequence[str],
) -> None:
    say, scope = preparation.say, Scope(only, planning.parse_shard(shard))
    ledger = Ledger(folder)
    environments = planning.prepare_every([case_for(ANY_GRADIENT)], specs, preparation)
    search, ending = Hunt(environments, scope, ledger, seed, say), "Stopped."
    try:
        is_whole = search.run(budget_s, workers)
        ending = "Everything has been tried." if is_whole else "The budget is spent."
    finally:
        record = ledger.record
        say("")
        for entry in sorted(ledger.new, key=lambda entry: entry.gravity):
            marks = [entry.label, *["a regression"] * entry.regression]
            marks += [f"like {entry.known_as}"] * bool(entry.known_as)
            say(f"{entry.title}: {entry.id} ({', '.join(marks)})")
        say(
            f"{ending} Findings: {len(ledger.new)} new, {len(record.findings)} in all, from "
            f"{record.programs:,} programs and {record.checks:,} checks."
        )
        say(terminal.printable(f"They are listed in {folder / FILE}."))
        if record.findings:
            options = [word for spec in specs for word in ("--env", spec)]
            command = shlex.join(["adbench", "run", str(folder), *options])
            say(terminal.printable(f"To reproduce them: {command}"))
    if search.faults:
        raise HarnessError("\n".join(dict.fromkeys(search.faults)))
