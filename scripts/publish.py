"""Put a sweep's rows into the published dataset: python scripts/publish.py SWEEP PUBLISHED

They replace every row that the same variant had on the same release. Other rows stay, unless their
case has been edited since.
"""

import sys
from operator import itemgetter
from pathlib import Path

from adbench.cases.discovery import find_cases
from adbench.cases.library import Library
from adbench.results import dataset
from adbench.results.reader import Results
from adbench.results.row import Row


def current_rows(folder: Path, library: Library) -> list[Row]:
    results = Results(folder)
    rows = [row for table in results.tables() for row in table.to_pylist()]
    if results.faults:
        sys.exit("\n".join([*results.faults, "nothing was published"]))
    return [row for row in rows if library.match(row["case_id"], row["variant"], row["case_hash"])]


sweep, published = map(Path, sys.argv[1:])
library = Library(find_cases([]))
new = current_rows(sweep, library)
if not new:
    sys.exit(f"{sweep} has no rows of the corpus's cases as they are now")
variant_and_release = itemgetter("case_id", "variant", "framework", "framework_version")
swept = set(map(variant_and_release, new))
old = current_rows(published, library)
kept = [row for row in old if variant_and_release(row) not in swept]
replaced = list(published.glob("*.parquet"))
dataset.append(published, kept + new)
for path in replaced:
    path.unlink()
print(f"Rows published: {len(new)} new, and {len(kept)} kept")
