"""The part of a report that a command's CASE and `--env` arguments name."""

import fnmatch
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from adbench.cases.discovery import find_cases, ids_starting
from adbench.environments.spec import LATEST, Spec
from adbench.errors import UsageError
from adbench.frameworks.targets import framework_pinned, read_specs
from adbench.report.model import Column, Report
from adbench.versions import in_range

_SHORTEST_ID = 6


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
    """By a framework's name, an environment's id or label, or any SPEC that `run` takes."""
    word = text.strip().lower()
    found = [
        column
        for column in report.columns
        if word == column.framework
        or (len(word) >= _SHORTEST_ID and column.env_id.startswith(word))
    ]
    if "==" not in word:
        found = found or _labelled(text.strip(), report)
    return found or [column for spec in read_specs([text]) for column in _fitting(spec, report)]


def _labelled(label: str, report: Report) -> list[Column]:
    rows = report.results.where("env_spec", [label])
    ids = set(report.results.index["env_id"].take(rows).unique().to_pylist())
    return [column for column in report.columns if column.env_id in ids]


def _fitting(spec: Spec, report: Report) -> list[Column]:
    if spec.path:
        return [c for c in _labelled(spec.label, report) if spec.framework in (None, c.framework)]
    found = [c for c in report.columns if c.framework == framework_pinned(spec.pins).name]
    for pin in spec.pins:
        found = [column for column in found if pin.name in column.packages]
        if found and pin.version:
            version = found[-1].packages[pin.name] if pin.version == LATEST else pin.version
            found = [c for c in found if in_range(c.packages[pin.name], f"=={version}")]
    return found
