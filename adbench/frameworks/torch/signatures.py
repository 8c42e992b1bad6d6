"""What PyTorch adds to the rules for signatures."""

from adbench.frameworks.language import SignatureRules

NO_COMPILER = "PyTorch's inductor backend needs a C++ compiler: install g++, or name one in CXX"

RULES = SignatureRules(
    # The ways into a transform, a backward pass and the compiler, which every failure there takes.
    runtime_files=[
        r"/torch/_functorch/(apis|eager_transforms|vmap)\.py$",
        r"/torch/autograd/(__init__|graph)\.py$",
        r"/torch/_dynamo/(eval_frame|convert_frame|symbolic_convert|exc|utils)\.py$",
        r"/torch/(_compile|_ops|_utils_internal|utils/_contextlib|utils/_stats)\.py$",
        r"/torch/nn/modules/module\.py$",
    ],
    # Inductor names its files at random, and its functions all alike.
    runtime_functions=[r"call$"],
    aliases={"InductorError": "BackendCompilerFailed"},
    preambles=[f"backend='{name}' raised:" for name in ("inductor", "aot_eager", "eager")],
    missing_tools={r"No working C\+\+ compiler found": NO_COMPILER},
)
