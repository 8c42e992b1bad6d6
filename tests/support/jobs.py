"""Prepare environments, and run cases in them."""

import os
import shutil
from pathlib import Path

from adbench.cases.discovery import find_cases
from adbench.engine.execution import execute
from adbench.engine.job import Job, Options
from adbench.environments.spec import Spec
from adbench.frameworks.interface import Preparation
from adbench.frameworks.registry import frameworks

JULIA = shutil.which(os.environ.get("PYTHON_JULIACALL_EXE", "julia"))
ENZYME_PROJECT = os.environ.get("ADBENCH_TEST_ENZYME")


SEGFAULT = "@noinline peek(p) = unsafe_load(Ptr{Int}(p))\nprintln(peek(8))"


def prepare(framework, path, bridge="juliacall"):
    return frameworks()[framework].prepare(
        Spec("test", path=Path(path)), Preparation(print, bridge)
    )


def make_job(path, environment, variant="default", **options):
    (case,) = find_cases([str(path)])
    return Job(case, case.variants[variant], environment, Options(**options))


def run_job(path, environment, variant="default", **options):
    return execute(make_job(path, environment, variant, **options), "test-run")
