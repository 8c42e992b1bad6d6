"""Enzyme.jl."""

from dataclasses import replace
from typing import TYPE_CHECKING

from adbench.frameworks.derivative import Derivative
from adbench.frameworks.enzyme.signatures import RULES
from adbench.frameworks.julia.framework import JuliaFramework
from adbench.frameworks.lowering import Source
from adbench.outcome import Finding, Outcome

if TYPE_CHECKING:
    from adbench.language.plan import Plan

# Julia raises these where NumPy gives NaN.
_DOMAIN_ERRORS = {"DomainError", "SingularException", "PosDefException", "LAPACKException"}

# Before 0.13, forward mode returned the plain value first, which would be taken for the derivative.
_VERSION_CHECK = """\
if pkgversion(Enzyme) < v"0.13-"
    println("written-once cases need Enzyme 0.13 or later")
    exit(77)
end"""


class Enzyme(JuliaFramework):
    name = package = "enzyme"
    example = "0.13.46"
    modules = ("Enzyme",)
    built_on = ("enzyme-jll", "gpucompiler")
    is_default = True
    uuids = {
        "Enzyme": "7da242da-08ed-463a-9acd-ee780be4f1d9",
        # These have the written-once functions that Julia's standard library lacks.
        "LogExpFunctions": "2ab3a3ac-af41-5b50-aa03-7779005ae688",
        "SpecialFunctions": "276daf66-3868-5448-9aa4-cd146d93841b",
    }
    # Left open, juliapkg takes the newest Julia, which Enzyme often does not support yet.
    julia_version = "1.10"
    dated = ("GPUCompiler", "LLVM", "EnzymeCore")
    measured_with = {
        "0.13.1": {"GPUCompiler": "0.27.7", "LLVM": "9.1.3", "EnzymeCore": "0.8.0"},
        "0.13.46": {"GPUCompiler": "1.3.2", "LLVM": "9.1.3", "EnzymeCore": "0.8.9"},
        "0.13.173": {"GPUCompiler": "1.22.7", "LLVM": "9.10.0", "EnzymeCore": "0.8.20"},
    }
    # A product of two small matrices can take it a minute to compile.
    hang_s = 300
    hunts_together = 24
    # On a Zen 3, LLVM otherwise unrolls a small loop 64 times, and Enzyme differentiates all of it.
    # This is the limit that LLVM has for a Zen 2.
    hunt_variables = {"JULIA_LLVM_ARGS": "-partial-unrolling-threshold=28"}
    computes_values = False
    signature_rules = RULES

    def lower(self, plan: "Plan") -> Source:
        from adbench.frameworks.enzyme.program import to_enzyme

        source = to_enzyme(plan)
        if "Enzyme" not in source.packages:
            return source
        imports, _, rest = source.text.partition("\n\n")
        return replace(source, text="\n\n".join([imports, _VERSION_CHECK, rest]))

    def derivative_lines(self, wanted: Derivative, code: str) -> list[str]:
        if wanted.is_plain:
            return [wanted.unpacking, f"found = {wanted.call}"]
        if wanted.along:
            return super().derivative_lines(wanted, code)
        x = wanted.argument
        mode = "@isdefined(mode) ? mode : set_runtime_activity(Reverse)"
        gradient = f"Enzyme.gradient({mode}, Const({x} -> {wanted.call}), {x})"
        return ["using Enzyme", wanted.unpacking, f"found = {gradient}[1]{wanted.path}"]

    def excuse(self, kind: str, message: str) -> Finding | None:
        if kind in _DOMAIN_ERRORS:
            return Finding(
                Outcome.INCONCLUSIVE, f"Julia has no plain value here: {kind}: {message}"
            )
        return None


FRAMEWORK = Enzyme()
