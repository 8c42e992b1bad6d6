"""Make a sweep redo what its cases have since explained: python scripts/drop_surprises.py FOLDER

A row keeps the verdict that it got, and `--resume` takes it as done. So this deletes the rows of a
job that was `broken`, whose case has been edited, or whose surprise is now a known failure. A
surprise that is still one stays: running it until it passed would hide an intermittent failure.
"""

import sys
from pathlib import Path

import pyarrow.parquet as pq

from adbench.cases.discovery import find_cases
from adbench.cases.library import Library
from adbench.outcome import SURPRISES, Outcome
from adbench.report.model import build_report
from adbench.results.reader import Results

_JOB = ["case_id", "variant", "case_hash", "env_id"]

folder, library = Path(sys.argv[1]), Library(find_cases([]))
files = {
    path: pq.read_table(path, columns=[*_JOB, "verdict", "outcome"]).to_pylist()
    for path in folder.glob("*.parquet")
}
stale = {
    tuple(row[name] for name in _JOB)
    for rows in files.values()
    for row in rows
    if row["verdict"] in SURPRISES
    or row["outcome"] == Outcome.BROKEN
    or not library.match(row["case_id"], row["variant"], row["case_hash"])
}
if stale:
    surprises = build_report(Results(folder), library).surprises
    stale -= {tuple(cell.row[name] for name in _JOB) for cell in surprises if not cell.outdated}
    print(f"Jobs to run again: {len(stale)}")
for path, rows in files.items():
    if all(tuple(row[name] for name in _JOB) in stale for row in rows):
        path.unlink()
