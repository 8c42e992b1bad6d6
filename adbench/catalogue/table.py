"""The cases as a table, to join with the rows of results."""

from collections.abc import Iterable

import pyarrow as pa

from adbench.cases.case import Case
from adbench.catalogue.operations import operations_of

_TEXTS = ("id", "title", "source", "fix", "label")
SCHEMA = pa.schema(
    [*((name, pa.string()) for name in _TEXTS), ("operations", pa.list_(pa.string()))]
)


def cases_table(cases: Iterable[Case]) -> pa.Table:
    rows = [
        {name: getattr(case, name) for name in _TEXTS} | {"operations": operations_of(case)}
        for case in sorted(cases, key=lambda case: case.id)
    ]
    return pa.Table.from_pylist(rows, SCHEMA)
