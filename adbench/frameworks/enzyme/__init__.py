"""Enzyme.jl."""

from typing import TYPE_CHECKING

from adbench.frameworks.enzyme.signatures import RULES
from adbench.frameworks.julia.framework import JuliaFramework
from adbench.frameworks.lowering import Source
from adbench.outcome import Finding, Outcome

if TYPE_CHECKING:
    from adbench.language.plan import Plan

# Julia raises these where NumPy gives NaN.
_DOMAIN_ERRORS = {"DomainError", "SingularException", "PosDefException", "LAPACKException"}


class Enzyme(JuliaFramework):
    name = package = "enzyme"
    example = "0.13.46"
    modules = ("Enzyme",)
    is_default = True
    uuids = {
        "Enzyme": "7da242da-08ed-463a-9acd-ee780be4f1d9",
        # These have the written-once functions that Julia's standard library lacks.
        "LogExpFunctions": "2ab3a3ac-af41-5b50-aa03-7779005ae688",
        "SpecialFunctions": "276daf66-3868-5448-9aa4-cd146d93841b",
    }
    # Left open, juliapkg takes the newest Julia, which Enzyme often does not support yet.
    julia_version = "1.10"
    signature_rules = RULES

    def lower(self, plan: "Plan") -> Source:
        from adbench.frameworks.enzyme.program import to_enzyme

        return to_enzyme(plan)

    def excuse(self, kind: str, message: str) -> Finding | None:
        if kind in _DOMAIN_ERRORS:
            return Finding(
                Outcome.INCONCLUSIVE, f"Julia has no plain value here: {kind}: {message}"
            )
        return None


FRAMEWORK = Enzyme()
