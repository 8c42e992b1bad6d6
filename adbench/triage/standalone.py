"""A variant as a program that checks itself, and fails where the case does."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import jinja2

from adbench.cases.data_files import named_files
from adbench.cases.expected import arrays, flatten, is_tree
from adbench.engine.job import Job
from adbench.errors import HarnessError
from adbench.frameworks.language import Language
from adbench.language.literals import shape_of
from adbench.outcome import Outcome
from adbench.reference.comparison import allowance
from adbench.results.row import Row
from adbench.terminal import one_line

_FUTURE = re.compile(r"(?m)^from __future__ import .*\n+")


def pinned(job: Job, row: Row, data: Mapping[str, Path], beside: Sequence[str]) -> str:
    """The program, with a header that sets up the environment in which `row` was seen."""
    stops = row["outcome"] == Outcome.TIMEOUT
    program = standalone(job, stops=stops, data=data, beside=beside)
    return f"{header_for(job, row, beside)}\n{program}"


def header_for(job: Job, row: Row, beside: Sequence[str] = ()) -> str:
    needs = job.variant.settings.needs
    pins = job.framework.export_pins(
        job.source.text, job.environment.packages, needs.packages, gpu=needs.gpu
    )
    return render(
        job.framework.language,
        "header",
        case=job.case,
        variant=job.variant.name,
        row=row,
        environment=job.environment,
        pins=pins,
        has_tests=job.uncalled_tests,
        beside=beside,
    )


def standalone(
    job: Job,
    *,
    with_files: bool = True,
    stops: bool = False,
    data: Mapping[str, Path] = {},
    beside: Sequence[str] = (),
) -> str:
    """The program's text. `with_files` adds its named files and settings, `stops` its time limit.

    It also holds the files in `data`, and looks for those of `beside` in its own folder.
    """
    settings, language = job.variant.settings, job.framework.language
    header, code = language.split_header(job.source.text, is_module=job.code.kind == "native")
    others = {**named_files(job.case, job.code), **data} if with_files else {}
    files = {name: path.read_bytes() for name, path in others.items()}
    free_mappings = settings.limits.free_mappings if with_files else None
    is_script = job.code.kind == "script"
    return render(
        language,
        "program",
        code=code.strip("\n"),
        header=header,
        name=job.code.path.name,
        files=files,
        beside=beside,
        variables=settings.env if with_files else {},
        timeout=math.ceil(job.bounds.run_s) if stops else None,
        is_script=is_script,
        has_tests=job.uncalled_tests,
        driven=not is_script or bool(settings.raises or settings.repetition or free_mappings),
        settings=settings,
        free_mappings=free_mappings,
        gauges=_FUTURE.sub("", language.gauges.read_text(encoding="utf-8"))
        if settings.repetition or free_mappings
        else "",
        **job.framework.export_facts(code),
        **_right_answer(job),
    )


def _right_answer(job: Job) -> Mapping[str, Any]:
    settings, once = job.variant.settings, job.variant.once
    if once and not settings.raises:
        if isinstance(once.right, str):
            raise HarnessError(once.right)
        # An element that the reference cannot decide may be anything.
        slack = [
            None if doubt else x
            for x, doubt in zip(once.right.slack, once.right.doubts, strict=True)
        ]
        return {"right": once.right.values, "slack": slack, "shape": once.right.shape}
    if settings.expected is None:
        return {"right": None}
    right = flatten(settings.expected)
    slack = [allowance(x, settings.tolerance) for x in right]
    if is_tree(settings.expected):
        paths = [list(path) for path, _ in arrays(settings.expected)]
        return {"right": right, "slack": slack, "shape": (len(right),), "paths": paths}
    return {"right": right, "slack": slack, "shape": shape_of(settings.expected)}


def render(language: Language, template: str, **facts: Any) -> str:
    return _templates(language).get_template(f"{template}.jinja").render(facts)


@cache
def _templates(language: Language) -> jinja2.Environment:
    packages = f"adbench.frameworks.{language.name}", "adbench.triage"
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([jinja2.PackageLoader(package) for package in packages]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"literal": language.literal, "line": one_line}
    return environment
