"""Pick each job's latest attempts, out of all the rows that were ever recorded for it."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from adbench.outcome import Outcome
from adbench.results.reader import Positions, Results


def latest_attempts(results: Results, among: Positions) -> Iterator[list[int]]:
    """For each case, variant, environment and bridge, the positions of its latest attempts.

    They are those of the newest run of the newest version of the case, joined with the runs
    that it resumed. A row in which nothing ran does not hide one in which the same job did.
    Two scripts of one name each have their own, unless their code is the same.
    """
    if not len(among):
        return
    keys = [results.codes(name)[among] for name in ("case_id", "variant", "env_id", "bridge")]
    times = results.index["started_at"].cast(pa.int64()).to_numpy()
    order = np.lexsort([-times[among], *keys])
    changes = np.any([np.diff(key[order]) != 0 for key in keys], axis=0)
    del keys
    hashes, runs = results.codes("case_hash"), results.codes("run_id")
    attempts = results.index["attempt"].to_numpy()
    idle = pa.array([Outcome.SKIPPED.value, Outcome.BROKEN.value])
    ran = ~pc.is_in(results.index["outcome"], idle).to_numpy()

    scripts, imports = results.codes("script_id"), results.codes("imported_files")
    anonymous = pc.equal(results.index["script_id"].cast(pa.string()), "").to_numpy()

    def each_script(rows: Positions) -> Iterator[Positions]:
        while len(rows):
            newest = rows[0]
            same_code = (hashes[rows] == hashes[newest]) & (
                (imports[rows] == imports[newest]) | anonymous[rows] | anonymous[newest]
            )
            yield rows[same_code]
            replaced = np.isin(scripts[rows], scripts[rows[same_code]])
            rows = rows[~(replaced | anonymous[rows] | anonymous[newest])]

    groups = np.split(among[order], np.flatnonzero(changes) + 1)
    for rows in (rows for group in groups for rows in each_script(group)):
        if ran[rows].any():
            rows = rows[ran[rows]]
        series: list[int] = []
        while len(rows):
            in_newest = runs[rows] == runs[rows[0]]
            newest, rows = rows[in_newest], rows[~in_newest]
            # A resumed run makes only the attempts that are missing. Any other starts again.
            if series and not set(attempts[series].tolist()).isdisjoint(attempts[newest].tolist()):
                break
            series += newest.tolist()
        yield series
