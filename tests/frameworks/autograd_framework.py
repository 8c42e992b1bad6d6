"""HIPS autograd, as the one file that a framework needs. A test copies it into `frameworks/`."""

from adbench.frameworks.lowering import Unsupported, function_body, indented
from adbench.frameworks.python.framework import PythonFramework
from adbench.frameworks.python.lowerings import SYNTAX, call, module, numbers, reduction
from adbench.language.text import case_name, commas

LOWERINGS = {
    **SYNTAX,
    **{name: call(f"np.{name}") for name in ("sin", "exp", "expm1", "tanh")},
    "sum": reduction("np.sum"),
}


class Autograd(PythonFramework):
    name = package = "autograd"
    example = "1.8.0"
    modules = preloadable = ("autograd",)

    def lower(self, plan):
        function = "f"
        for layer in plan.layers:
            if layer.transform != "grad" or plan.wrt != list(plan.inputs)[:1]:
                raise Unsupported(layer.transform)
            function = f"grad({function})"
        lines, result = function_body(plan.program, LOWERINGS, repr)
        names = commas(map(case_name, plan.inputs))
        arrays = commas(f"np.array({numbers(x)}, np.{plan.dtype})" for x in plan.inputs.values())
        return module(
            [
                "import autograd.numpy as np\nfrom autograd import grad",
                "\n".join([f"def f({names}):", *indented([*lines, f"return {result}"])]),
                f"def plain():\n    return f({arrays})",
                f"def run():\n    return {function}({arrays})",
            ]
        )


FRAMEWORK = Autograd()
