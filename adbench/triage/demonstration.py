"""Turn a check that fails into a script, which shows the failure with the framework alone."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from adbench.engine.execution import execute
from adbench.engine.job import Job
from adbench.errors import UsageError
from adbench.extra import extra_of
from adbench.frameworks.derivative import Derivative
from adbench.frameworks.language import Language
from adbench.outcome import FAILURES, Outcome
from adbench.results.row import Row

_REDUCE = "make it smaller with `adbench reduce` first"
_NUMBER = r"got (-?[\d.]+(?:e[-+]?\d+)?),"


def evidence_in(row: Row) -> Mapping[str, Any]:
    evidence: Mapping[str, Any] = extra_of(row).get("check", {}).get("evidence", {})
    return evidence


def demonstrated(job: Job, row: Row) -> Job:
    """The script's job. Raises `UsageError` unless it was seen to fail likewise."""
    if row["outcome"] not in FAILURES:
        raise UsageError(
            f"the check gives {row['outcome']} on {job.environment.name}, so there is no failure "
            "for a script to show; name a release on which it fails with --env"
        )
    code = replace(job.code, kind="script", text=_script(job, row))
    script = job.with_code(code, check=None, params={})
    script = replace(script, variant=replace(script.variant, known=()))
    seen = execute(script, "")
    # Julia has no exception for a NaN, so there it is a failed assertion.
    outcomes = {row["outcome"], *([Outcome.WRONG] if row["outcome"] == Outcome.NONFINITE else [])}
    if seen["outcome"] not in outcomes or not _has_the_claim(seen, evidence_in(row)):
        raise UsageError(
            f"a plain script did not fail as the check does, and gave {seen['outcome']}; seed any "
            f"random inputs, or {_REDUCE}"
        )
    return script


def _has_the_claim(seen: Row, evidence: Mapping[str, Any]) -> bool:
    """Whether it failed by getting the check's own wrong number, and not some other."""
    if "claim" not in evidence:
        return True
    got, claim = re.search(_NUMBER, seen["message"]), evidence["claim"]
    slack = min(abs(claim - evidence["right"]) / 4, 0.01 * max(abs(claim), abs(evidence["right"])))
    return bool(got and abs(float(got[1]) - claim) < slack)


def _script(job: Job, row: Row) -> str:
    language, settings = job.framework.language, job.variant.settings
    mode = extra_of(row).get("check", {}).get("mode", "")
    assert settings.check
    # A crash, or an exception that the checker could not place, leaves no evidence.
    guess = {"arguments": language.assertions.any_arguments, "leaf": "x", "result": "number"}
    evidence = evidence_in(row) or guess
    keywords = ", ".join(f"{key}={language.literal(x)}" for key, x in settings.params.items())
    inputs = f"{settings.check.inputs}({keywords})"
    wanted = _derivative(settings.check.function, inputs, evidence, mode, language)
    wanted = replace(wanted, may_be_cut=row["signature"].startswith("missing"))
    header, code = language.split_header(job.code.text, is_module=True)
    statements = job.framework.derivative_lines(wanted, code)
    statements += _test(row["outcome"], wanted, evidence, language)
    return language.assertions.with_main("\n".join(filter(None, [header, code])), statements)


def _derivative(
    function: str, inputs: str, evidence: Mapping[str, Any], mode: str, language: Language
) -> Derivative:
    # The arguments that a function takes as `*args` have names such as `args[0]`.
    names = {name: re.sub(r"\[(\d+)\]", r"\1", name) for name in evidence["arguments"]}
    holders = (x for x in names if re.match(rf"{re.escape(x)}(?!\w)", evidence["leaf"]))
    argument = next(holders, "self")
    return Derivative(
        function,
        inputs,
        [*names.values()],
        names.get(argument, argument),
        evidence["leaf"].removeprefix(argument),
        evidence["result"],
        is_plain=mode == "the value",
        is_compiled="compiled" in mode,
        tangent=language.literal(evidence.get("direction") or 1.0) if "forward" in mode else "",
        along=language.literal(evidence["along"] or 1.0) if "along" in evidence else "",
    )


def _test(
    outcome: str, wanted: Derivative, evidence: Mapping[str, Any], language: Language
) -> list[str]:
    forms = language.assertions
    if outcome == Outcome.NONFINITE:
        return [forms.is_finite.format()]
    if outcome != Outcome.WRONG:
        return []
    if wanted.may_be_cut:
        return [forms.is_present.format()]
    if not ("index" in evidence or evidence.get("direction")):
        raise UsageError(f"no script can say where and by how much it is wrong; {_REDUCE}")
    slack, picking = abs(evidence["claim"] - evidence["right"]) / 2, []
    if "index" not in evidence and not wanted.tangent:
        picking = [forms.slope.format(direction=language.literal(evidence["direction"]))]
    elif evidence.get("index") and not wanted.tangent:
        index = ", ".join(str(n + forms.first_index) for n in evidence["index"])
        picking = [forms.element.format(index=index)]
    right = f"{evidence['right']:.6g}"
    return [*picking, forms.is_right.format(right=right, slack=f"{slack:.1g}")]
