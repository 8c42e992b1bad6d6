"""What Enzyme.jl adds to the rules for signatures."""

from adbench.frameworks.language import SignatureRules

RULES = SignatureRules(
    # The way into any code that Enzyme has generated.
    runtime_functions=[
        r"(enzyme_call|autodiff|gradient)$",
        r"(CombinedAdjoint|Adjoint|ForwardMode|AugmentedForward)Thunk$",
    ],
    preambles=["Enzyme execution failed."],
)
