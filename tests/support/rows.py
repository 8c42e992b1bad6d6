"""Made-up rows, for tests of reading."""

import itertools
import uuid
from datetime import UTC, datetime, timedelta

_seconds = itertools.count()


def make_row(case_id="demo", outcome="pass", version="0.5.2", **columns):
    undecided = outcome in ("skipped", "broken", "inconclusive")
    failed = outcome != "pass" and not undecided
    return {
        "format_version": 1,
        "row_id": uuid.uuid4().hex,
        "run_id": "run",
        "started_at": datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=next(_seconds)),
        "case_id": case_id,
        "variant": "default",
        "case_hash": "hash",
        "attempt": 1,
        "env_id": f"env-{version}",
        "env_spec": f"jax=={version}",
        "bridge": "none",
        "framework": "jax",
        "framework_version": version,
        "packages": {"jax": version},
        "outcome": outcome,
        "verdict": "unchecked" if undecided else "unexpected" if failed else "ok",
        "signature": outcome if failed else None,
        "message": "",
        "log": "",
        "cpu_model": "a CPU",
        "extra": "{}",
        **columns,
    }
