"""The part of a report that a command's CASE and `--env` arguments name."""

import fnmatch
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from adbench.cases.discovery import find_cases, ids_starting
from adbench.environments.spec import LATEST, Spec
from adbench.errors import UsageError
from adbench.frameworks.targets import framework_pinned, read_specs
from adbench.report.model import Column, Report, dominant
from adbench.results.reader import Results
from adbench.results.row import Row
from adbench.versions import in_range, version_order

SHORTEST_ID = 6


def narrowed(report: Report, cases: Sequence[str], specs: Sequence[str]) -> Report:
    ids = {name for argument in cases for name in _case_ids(argument, report)}
    columns = {column for text in specs for column in columns_or_refusal(text, report)}
    part = only(report, ids if cases else None, columns if specs else None)
    if not part.cells:
        raise UsageError(f"no row is of {', '.join(cases)} on {', '.join(specs)}")
    return part


def only(
    report: Report, ids: Collection[str] | None, columns: Collection[Column] | None = None
) -> Report:
    """None stands for all."""
    cells = [
        cell
        for cell in report.cells
        if (ids is None or cell.key[0] in ids) and (columns is None or cell.column in columns)
    ]
    used = {cell.column for cell in cells}
    return replace(report, cells=cells, columns=[c for c in report.columns if c in used])


def _case_ids(argument: str, report: Report) -> list[str]:
    """An id in the rows, a glob or the start of one, or else whatever `run` would take."""
    stored = list(dict.fromkeys(cell.key[0] for cell in report.cells))
    if argument in stored:
        return [argument]
    if not Path(argument).exists():
        text = argument.strip().lower()
        found = [name for name in stored if fnmatch.fnmatchcase(name.lower(), text)]
        if found := found or ids_starting(text, stored):
            return found
    if found := [case.id for case in find_cases([argument]) if case.id in stored]:
        return found
    raise UsageError(
        f"no row is of {argument!r}; `adbench run` makes some, and `--results published` has "
        "those of the corpus"
    )


def columns_or_refusal(text: str, report: Report) -> list[Column]:
    if found := columns_named(text, report):
        return found
    specs = ", ".join(dict.fromkeys(column.env_spec for column in report.columns))
    raise UsageError(f"--env: no row is from {text!r}; `adbench run` makes some\n  rows: {specs}")


def columns_named(text: str, report: Report) -> list[Column]:
    ids = env_ids_named(text, report.results)
    return [column for column in report.columns if column.env_id in ids]


def samples(results: Results) -> Collection[Row]:
    """The id, framework and packages of each environment."""
    _, firsts = np.unique(results.codes("env_id"), return_index=True)
    return results.fetch(firsts.tolist(), ["env_id", "framework", "packages"]).values()


def env_ids_named(text: str, results: Results) -> list[str]:
    """By a framework's name, an environment's id or label, or any SPEC that `run` takes."""
    rows = samples(results)
    word, path = text.strip().lower(), Path(text.strip())
    found = [
        row["env_id"]
        for row in rows
        if word == row["framework"] or (len(word) >= SHORTEST_ID and row["env_id"].startswith(word))
    ]
    if "==" not in word:
        # A row keeps only the name of an environment's folder, which may be gone by now.
        found = found or _labelled(
            path.parent.parent.name if path.parent.name == "bin" else path.name, results
        )
    return found or [name for spec in read_specs([text]) for name in _fitting(spec, rows, results)]


def plainest(ids: Sequence[str], results: Results) -> list[str]:
    """The environment that stands for a release, or else all of them.

    The others only add packages to it, or together have under half as many rows.
    """
    rows = [row for row in samples(results) if row["env_id"] in ids]
    packages = {row["env_id"]: row["packages"].items() for row in rows}
    plain = [name for name in ids if all(packages[name] <= other for other in packages.values())]
    sizes = {name: len(results.where("env_id", [name])) for name in ids}
    return plain or dominant(sizes) or [*ids]


def _labelled(label: str, results: Results) -> list[str]:
    ids: list[str] = (
        results.index["env_id"].take(results.where("env_spec", [label])).unique().to_pylist()
    )
    return ids


def _fitting(spec: Spec, rows: Collection[Row], results: Results) -> list[str]:
    if spec.path:
        ids = _labelled(spec.label, results)
        return [
            r["env_id"]
            for r in rows
            if r["env_id"] in ids and spec.framework in (None, r["framework"])
        ]
    found = [row for row in rows if row["framework"] == framework_pinned(spec.pins).name]
    for pin in spec.pins:
        found = [row for row in found if pin.name in row["packages"]]
        if found and pin.version:
            newest = max((row["packages"][pin.name] for row in found), key=version_order)
            wanted = f"=={newest if pin.version == LATEST else pin.version}"
            found = [row for row in found if in_range(row["packages"][pin.name], wanted)]
    return [row["env_id"] for row in found]
