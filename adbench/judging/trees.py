"""Compare a result of any form with a case's `expected`, array by array."""

import math
from dataclasses import replace
from typing import Any

from adbench.cases.expected import Path, branches
from adbench.outcome import Finding, Outcome
from adbench.reference.comparison import Value, compare
from adbench.reference.tolerance import Tolerance


def compare_tree(value: Value, expected: Any, tolerance: Tolerance, path: Path = ()) -> Finding:
    place = f"in {'.'.join(path)}: " if path else ""
    if (wanted := branches(expected)) is None:
        finding = compare(value, expected, tolerance)
        return replace(finding, message=finding.message and place + finding.message)
    parts = value.get("parts", {})
    # An empty table stands for a part with no numbers, such as a layer without parameters.
    wanted = {key: part for key, part in wanted.items() if part != {}}
    if parts.keys() != wanted.keys():
        got = f"the parts {', '.join(parts)}" if parts else f"an array of shape {value['shape']}"
        message = f"{place}got {got}, expected the parts {', '.join(wanted)}"
        return Finding(Outcome.WRONG, message, "wrong shape")
    start = 0
    for key, form in parts.items():
        stop = start + math.prod(form["shape"])
        part = {**form, "data": value["data"][start:stop]}
        finding = compare_tree(part, wanted[key], tolerance, (*path, key))
        if finding.outcome != Outcome.PASS:
            return finding
        start = stop
    return Finding(Outcome.PASS)
