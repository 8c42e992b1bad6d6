"""Make a sweep redo what its cases have since explained: python scripts/drop_surprises.py FOLDER

A row keeps the verdict that it got, and `--resume` takes it as done. So this deletes the rows of a
job that was `broken`, whose case has been edited, or whose surprise is now a known failure. A
surprise that is still one stays: running it until it passed would hide an intermittent failure.

The rest go into one file, since each resumed sweep reads the folder, and many files are slow.
"""

import sys
from operator import itemgetter
from pathlib import Path

from adbench.cases.discovery import find_cases
from adbench.cases.library import Library
from adbench.outcome import SURPRISES, Outcome
from adbench.report.model import build_report
from adbench.results import dataset
from adbench.results.reader import Results

job_of = itemgetter("case_id", "variant", "case_hash", "env_id")

folder, library = Path(sys.argv[1]), Library(find_cases([]))
files, results = list(folder.glob("[!._]*.parquet")), Results(folder)
rows = [row for table in results.tables() for row in table.to_pylist()]
if results.faults:
    sys.exit("\n".join([*results.faults, "nothing was deleted"]))
stale = {
    job_of(row)
    for row in rows
    if row["verdict"] in SURPRISES
    or row["outcome"] == Outcome.BROKEN
    or not library.match(row["case_id"], row["variant"], row["case_hash"])
}
if stale:
    surprises = build_report(results, library).surprises
    stale -= {job_of(cell.row) for cell in surprises if not cell.outdated}
    print(f"Jobs to run again: {len(stale)}")
if kept := [row for row in rows if job_of(row) not in stale]:
    dataset.append(folder, kept)
for path in files:
    path.unlink()
