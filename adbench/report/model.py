"""The case by environment matrix, judged by the cases as they now stand."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from adbench.cases.case import DEFAULT_VARIANT, Case
from adbench.cases.library import Library
from adbench.cases.schema import INTENDED, Known
from adbench.extra import extra_of
from adbench.frameworks.registry import frameworks
from adbench.judging.verdict import explanation, judge, known_here
from adbench.outcome import SURPRISES, UNDECIDED, Outcome, Verdict
from adbench.results import reruns
from adbench.results.latest import latest_attempts
from adbench.results.reader import Positions, Results
from adbench.results.row import SCHEMA, Row
from adbench.versions import version_order

Key = TypeVar("Key")
# A wrong number comes first, because nothing tells its user.
BY_GRAVITY = (
    Outcome.WRONG,
    Outcome.CRASH,
    Outcome.NONFINITE,
    Outcome.LEAK,
    Outcome.OUT_OF_MEMORY,
    Outcome.TIMEOUT,
    Outcome.SUPERLINEAR,
    Outcome.ERROR,
)
_SURPRISE_ORDER = {verdict.value: rank for rank, verdict in enumerate(Verdict)}
_BULKY = {"packages", "log", "value", "reference", "points"}
_CELL_COLUMNS = [name for name in SCHEMA.names if name not in _BULKY]
_ENVIRONMENT_COLUMNS = [
    "framework",
    "framework_version",
    "env_id",
    "bridge",
    "env_spec",
    "packages",
]


@dataclass(frozen=True)
class Column:
    framework: str
    framework_version: str | None
    env_id: str
    bridge: str
    env_spec: str
    packages: Mapping[str, str] = field(compare=False)
    heading: str = ""

    @property
    def name(self) -> str:
        return f"{self.framework} {self.heading}"

    @property
    def is_numbered(self) -> bool:
        return " #" in self.heading


@dataclass(frozen=True)
class Cell:
    column: Column
    # The attempt that is shown, which is the gravest, and its position in the results.
    row: Row
    position: int
    verdict: Verdict
    attempts: int
    # How many attempts had the outcome of `row`.
    alike: int
    # The case has been edited since this row was written.
    outdated: bool
    # What kind of failure this is, if it is a known one and its case says.
    label: str | None = None
    known: Known | None = None
    # Where a warm attempt and its fresh rerun disagreed, their outcomes.
    starts: tuple[str, str] | None = None
    # The other ways in which attempts failed, each with its count.
    also: tuple[tuple[str, int], ...] = ()
    # Tells this script from another of the same name.
    namesake: str = ""

    @cached_property
    def key(self) -> tuple[str, str]:
        variant = self.row["variant"]
        return self.row["case_id"], f"{variant}, {self.namesake}" if self.namesake else variant

    @property
    def name(self) -> str:
        return job_name(*self.key)

    @cached_property
    def outcome(self) -> Outcome:
        return Outcome(self.row["outcome"])

    @property
    def summary(self) -> str:
        outcome = f"({self.outcome})" if self.label == INTENDED else self.outcome
        if self.flaky and self.starts and self.alike in (0, self.attempts):
            return f"{outcome}, unconfirmed"
        if not self.flaky:
            return outcome
        others = "".join(f", {other} {count}" for other, count in self.also)
        return f"{outcome} {self.alike} of {self.attempts}{others}"

    @property
    def flaky(self) -> bool:
        return self.verdict is Verdict.FLAKY


@dataclass(frozen=True)
class Report:
    results: Results
    library: Library
    columns: list[Column]
    cells: list[Cell]

    @cached_property
    def surprises(self) -> list[Cell]:
        found = [cell for cell in self.cells if cell.verdict in SURPRISES]
        return sorted(found, key=lambda cell: _SURPRISE_ORDER[cell.verdict])

    @cached_property
    def jobs(self) -> dict[tuple[str, str], list[Cell]]:
        """The cells of each case and variant, in the order of the columns."""
        found: dict[tuple[str, str], list[Cell]] = {}
        for cell in self.cells:
            found.setdefault(cell.key, []).append(cell)
        return found

    @cached_property
    def cases_run(self) -> dict[str, Case]:
        """The cases that are still as they were run. An edited file may hold anything by now."""
        rows = (cell.row for cell in self.cells)
        matches = (self.library.match(r["case_id"], r["variant"], r["case_hash"]) for r in rows)
        return {match[0].id: match[0] for match in matches if match}

    @property
    def frameworks(self) -> list[str]:
        return list(dict.fromkeys(column.framework for column in self.columns))

    @property
    def tally(self) -> str:
        return tally(Counter(cell.verdict for cell in self.cells))

    @property
    def all_clear(self) -> str:
        """What to say when there are no surprises."""
        unchecked = sum(cell.verdict is Verdict.UNCHECKED for cell in self.cells)
        if unchecked == len(self.cells):
            return "No job was checked."
        but = (
            f", but {unchecked:,} of {len(self.cells):,} jobs were not checked" if unchecked else ""
        )
        return f"No surprises{but}."

    def matrix(self, framework: str) -> dict[tuple[str, str], dict[Column, Cell]]:
        lines: dict[tuple[str, str], dict[Column, Cell]] = {}
        for cell in self.cells:
            if cell.column.framework == framework:
                lines.setdefault(cell.key, {})[cell.column] = cell
        return lines


def job_name(case_id: str, variant: str) -> str:
    return case_id if variant == DEFAULT_VARIANT else f"{case_id} [{variant}]"


def tally(counts: Mapping[Verdict, int]) -> str:
    return ", ".join(f"{counts[verdict]:,} {verdict}" for verdict in Verdict if counts.get(verdict))


def build_report(results: Results, library: Library, among: Positions | None = None) -> Report:
    groups = list(latest_attempts(results, results.positions if among is None else among))
    rows = results.fetch([position for group in groups for position in group], _CELL_COLUMNS)
    samples = {(row["env_id"], row["bridge"]): position for position, row in rows.items()}
    jobs = Counter((rows[g[0]]["env_id"], rows[g[0]]["bridge"]) for g in groups if g[0] in rows)
    described = results.fetch(list(samples.values()), _ENVIRONMENT_COLUMNS)
    columns = _columns(list(described.values()), jobs)
    by_id = {(column.env_id, column.bridge): column for column in columns}
    cells = []
    for group in groups:
        attempts = {position: rows[position] for position in group if position in rows}
        first = next(iter(attempts.values()), None)
        if first and (column := by_id.get((first["env_id"], first["bridge"]))):
            cells.append(_cell(column, attempts, library))
    cells = _told_apart(cells, library)
    place = {column: number for number, column in enumerate(columns)}

    def order(cell: Cell) -> tuple[object, ...]:
        case_id, variant = cell.key
        names = list(case.variants) if (case := library.case(case_id)) else [DEFAULT_VARIANT]
        rank = names.index(variant) if variant in names else len(names)
        return case_id, rank, variant, place[cell.column]

    return Report(results, library, columns, sorted(cells, key=order))


def _told_apart(cells: Sequence[Cell], library: Library) -> list[Cell]:
    """Cells of different scripts with one name get the script's folder, or else its id."""
    counts = Counter((cell.key, cell.column) for cell in cells)
    shared = {key[0] for (key, _), count in counts.items() if count > 1}

    def named(cell: Cell) -> Cell:
        row = cell.row
        match = library.match(row["case_id"], row["variant"], row["case_hash"])
        script = str(extra_of(row).get("script_id", row["case_hash"]))[:4]
        place = match and match[0].path.resolve()
        return replace(
            cell, namesake=f"in {place.parent.name} #{script}" if place else f"#{script}"
        )

    return [named(cell) if cell.key[0] in shared else cell for cell in cells]


def _columns(rows: Sequence[Row], jobs: Counter[tuple[str, str]]) -> list[Column]:
    columns = [Column(**row) for row in rows]
    columns.sort(key=lambda c: (version_order(c.framework_version), c.env_id, c.bridge))
    rank = {name: number for number, name in enumerate(frameworks())}
    columns.sort(key=lambda c: (rank.get(c.framework, len(rank)), c.framework))
    releases: dict[tuple[str, str | None], list[Column]] = {}
    for column in columns:
        releases.setdefault((column.framework, column.framework_version), []).append(column)
    return [column for alike in releases.values() for column in _headed(alike, jobs)]


def dominant(sizes: Mapping[Key, int]) -> list[Key]:
    """The one that is over twice as large as all the others together, if any is."""
    return [key for key, size in sizes.items() if 3 * size > 2 * sum(sizes.values())]


def _headed(columns: Sequence[Column], jobs: Counter[tuple[str, str]]) -> list[Column]:
    """Environments of one release are told apart by a number, which the report explains.

    One that ran over twice as many jobs as all the others together stands for the release.
    """
    main = dominant({column: jobs[column.env_id, column.bridge] for column in columns})
    version = columns[0].framework_version or "absent"
    return [
        replace(column, heading=version if column in main else f"{version} #{number}")
        for number, column in enumerate(dict.fromkeys([*main, *columns]), 1)
    ]


def _cell(column: Column, stored: Mapping[int, Row], library: Library) -> Cell:
    attempts = {position: reruns.with_failure_shown(row) for position, row in stored.items()}
    starts = {p: pair for p, row in stored.items() if (pair := reruns.both_starts(row))}
    first = next(iter(attempts.values()))
    match = library.match(first["case_id"], first["variant"], first["case_hash"])
    known = known_here(match[1].known if match else (), column.framework, column.packages)
    verdicts = {
        position: judge(row["outcome"], row["signature"], known)
        if match
        else Verdict(row["verdict"])
        for position, row in attempts.items()
    }

    def priority(position: int) -> tuple[bool, int, int]:
        outcome = attempts[position]["outcome"]
        gravity = BY_GRAVITY.index(outcome) if outcome in BY_GRAVITY else len(BY_GRAVITY)
        return outcome in UNDECIDED, gravity, _SURPRISE_ORDER[verdicts[position]]

    position = min(attempts, key=priority)
    # Each attempt counts by its first try, whatever a rerun gave.
    outcomes = Counter(starts[p][0] if p in starts else row["outcome"] for p, row in stored.items())
    disputed = next(iter(starts.values()), None)
    row = attempts[position]
    reproduced = explanation(row["outcome"], known, row["signature"])
    return Cell(
        column,
        row,
        position,
        Verdict.FLAKY if disputed or len(outcomes.keys() - UNDECIDED) > 1 else verdicts[position],
        attempts=len(attempts),
        alike=outcomes[row["outcome"]],
        outdated=match is None and library.case(first["case_id"]) is not None,
        label=(reproduced.label or match[0].label) if match and reproduced else None,
        known=reproduced,
        starts=disputed,
        also=tuple((o, outcomes[o]) for o in BY_GRAVITY if outcomes[o] and o != row["outcome"]),
    )
