"""Where adbench's own files are, in a checkout or in an installed wheel."""

import os
from pathlib import Path

import platformdirs

PACKAGE = Path(__file__).resolve().parent
WORKER = PACKAGE / "worker"

_BUNDLE = PACKAGE / "_bundled" if (PACKAGE / "_bundled").is_dir() else PACKAGE.parent
CORPUS = _BUNDLE / "corpus"
CASES_TABLE = CORPUS / "cases.parquet"
JULIA_PACKAGE = _BUNDLE / "julia"
PUBLISHED_RESULTS = _BUNDLE / "results"

DEFAULT_RESULTS = Path("adbench-results")


def cache() -> Path:
    return Path(os.environ.get("ADBENCH_CACHE") or platformdirs.user_cache_dir("adbench")).resolve()
