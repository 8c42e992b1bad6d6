"""Make a worker's alarm into a case, and confirm it alone in a fresh process."""

import re
from collections.abc import Callable
from pathlib import Path

from adbench.cases.case import DEFAULT_VARIANT
from adbench.cases.loading import load_script
from adbench.cases.schema import Check
from adbench.engine.job import Job, Options
from adbench.extra import extra_of
from adbench.hunt.causes import Cause
from adbench.hunt.confirming import Confirmation, Table
from adbench.language.dtypes import HALF_TYPES
from adbench.outcome import Outcome
from adbench.process.observation import Event
from adbench.process.supervisor import job_folder
from adbench.terminal import one_line
from adbench.triage.advice import Advice

_RECORDED = "as recorded"
_HOW = {Outcome.WRONG: "is wrong", Outcome.NONFINITE: "is not finite", Outcome.CRASH: "crashes"}
_WHOSE = {True: "framework", False: "library"}
_LIMIT_S = 180


def cause_of(alarm: Event, framework: str) -> Cause:
    return Cause(
        framework=framework,
        operations=[alarm["function"]],
        function=alarm["function"],
        origin=alarm["origin"],
        is_vague=alarm["is_pieced"] or alarm["origin"] == alarm["function"],
        outcome=alarm["outcome"],
        order=alarm["order"],
        place="ordinary" if alarm["inputs"] == _RECORDED else "special",
        dtype=alarm["dtype"],
        slight=alarm["dtype"] in HALF_TYPES and alarm["outcome"] == Outcome.NONFINITE,
    )


def confirmed(
    alarm: Event, preamble: Callable[[Path], str], confirmation: Confirmation
) -> tuple[Cause, Table, Table] | None:
    """Its cause, more facts for hunt.json, and the case's keys."""
    environment, variables = confirmation.environment, alarm["variables"]
    check = Check(wrt=alarm["wrt"], order=alarm["order"])
    with job_folder() as folder:
        (file := folder / "case.py").write_text(preamble(folder) + alarm["code"], encoding="utf-8")
        case = load_script(file, check)
        variant = case.variants[DEFAULT_VARIANT]
        job = Job(case, variant, environment, Options(_LIMIT_S))
        job = job.with_code(next(iter(variant.code.values())), env=variables)
        found = confirmation.everywhere(job, alarm["outcome"])
    if not found:
        return None
    row, spread, known = found
    extra = extra_of(row)
    alike = Advice(
        extra.get("check", {}), row["outcome"], environment.framework, environment.packages
    ).alike
    title, message = (
        _title(alarm),
        one_line("; ".join(row["message"].split("\n")) or row["signature"], 600),
    )
    label = "accuracy_loss" if cause_of(alarm, environment.framework).slight else "defect"
    facts = {
        "label": label,
        "known_as": alike and alike.case.id,
        "title": title,
        "message": message,
        "signature": row["signature"],
        "fault": extra.get("fault"),
        "fault_of": _WHOSE.get(alarm["is_frameworks"]),
        "inputs": alarm["inputs"],
        "setting": alarm["setting"],
        **spread,
    }
    # Outside a rule, a crash is known by its signature, or by its class if that shows too little.
    if row["outcome"] == Outcome.CRASH and not alarm["is_frameworks"]:
        is_telling = not row["signature_weak"] and " < " in row["signature"]
        owner = re.sub(r"(\.[A-Z]\w*)\.\w+$", r"\1", alarm["function"])
        alarm = alarm | {"origin": row["signature"] if is_telling else owner}
    return (
        cause_of(alarm, environment.framework),
        facts,
        {
            "title": title,
            "label": label,
            "note": f"On {environment.name}: {message}",
            "framework": environment.framework,
            "env": dict(variables) or None,
            "check": check.model_dump(exclude_defaults=True),
            "known": known,
        },
    )


def _title(alarm: Event) -> str:
    words = [
        f"The {'second ' * (alarm['order'] == 2)}derivative of {alarm['function']}",
        f"by {' and '.join(alarm['wrt'])}",
        _HOW.get(alarm["outcome"], "raises"),
        "in forward mode" * ("forward" in alarm["kind"]),
        alarm["setting"],
        f"in {alarm['dtype']}" * (alarm["dtype"] in HALF_TYPES),
        f"for {alarm['inputs']}" * (alarm["inputs"] != _RECORDED),
    ]
    return " ".join(filter(None, words))
