"""What JAX adds to the rules for signatures."""

from adbench.frameworks.language import SignatureRules

RULES = SignatureRules(
    # XLA has reworded the line around a check several times, so only the condition is taken.
    failed_checks=[r"(RET_CHECK) failure \(\S+\) (\S+\(.*?\)(?= |$)|.*)"],
    runtime_files=[r"/jax/_src/(profiler|traceback_util)\.py$"],
    missing_device=[
        r"Unknown backend:? '?(gpu|cuda|rocm|tpu|metal)",
        r"Unable to initialize backend '(gpu|cuda|rocm|tpu)'",
        r"Only interpret mode is supported on CPU backend",
    ],
    aliases={
        "backend_compile_and_load": "backend_compile",
        "XlaRuntimeError": "JaxRuntimeError",
    },
)
