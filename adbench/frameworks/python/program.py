"""The parts of a generated program that the Python frameworks share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

from adbench.frameworks.lowering import Lowering, function_body, indented
from adbench.language.plan import Floats, Layer, Plan
from adbench.language.text import case_name, commas, tuple_of
from adbench.language.unparse import plain_call


def mirror_lower(namespace: str) -> str:
    """The code of a helper, for the framework whose array functions are in `namespace`."""
    return f'''\
def mirror_lower(matrix):
    """The symmetric matrix with this lower triangle, which is all that NumPy reads."""
    return {namespace}.tril(matrix) + {namespace}.tril(matrix, -1).T'''


def function(name: str, parameters: Sequence[str], body: Sequence[str]) -> list[str]:
    return [f"def {name}({commas(parameters)}):", *indented(body)]


class Writer(ABC):
    """Writes one plan as the top-level blocks of a module that defines `plain` and `run`."""

    lowerings: Mapping[str, Lowering]
    # The code of each function that a lowering calls and the framework lacks, by name.
    helpers: Mapping[str, str] = {}

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.names = [case_name(name) for name in plan.inputs]
        self.wrt = [case_name(name) for name in plan.wrt]

    @abstractmethod
    def array(self, values: Floats) -> str:
        """The code that makes this array."""

    @abstractmethod
    def entry_point(self, name: str, plan: Plan) -> list[str]:
        """The body of `plain` or `run`, which applies the plan's transforms to `f`."""

    def blocks(self) -> list[str]:
        lines, result = function_body(self.plan.program, self.lowerings, repr)
        code = "\n".join(function("f", self.names, [*lines, f"return {self.result(result.code)}"]))
        entry_points = {"plain": self.plain(), "run": self.entry_point("run", self.plan)}
        return [
            *(helper for name, helper in self.helpers.items() if f"{name}(" in code),
            code,
            "\n".join(f"{case_name(n)} = {self.array(x)}" for n, x in self.plan.inputs.items()),
            *("\n".join(function(name, [], body)) for name, body in entry_points.items()),
        ]

    def plain(self) -> list[str]:
        return self.entry_point("plain", self.plan.untransformed())

    def result(self, code: str) -> str:
        """What `f` returns, given the expression for the program's result."""
        return code


class FunctionalWriter(Writer):
    """For a framework with transforms of the same names and arguments as the language's."""

    # The module that has the transforms, and vmap's keyword for the axes of its inputs.
    transforms: str
    mapped_axes: str
    # Code that lists the arrays in a nest, and that nests a list of arrays as `value` is nested.
    leaves: str
    nested_like_value: str

    @abstractmethod
    def jit(self, below: str, name: str, setup: list[str]) -> str:
        """Like `transform`. `name` is free for a function that it may define."""

    def plain(self) -> list[str]:
        return [f"return {plain_call(self.plan)}"]

    def entry_point(self, name: str, plan: Plan) -> list[str]:
        # The other inputs stay arguments, so that a jit does not fold them in as constants.
        transformed = "f"
        setup: list[str] = []
        for number, layer in enumerate(plan.layers, 1):
            transformed = self.transform(transformed, layer, f"{layer.transform}_{number}", setup)
        call = f"{transformed}({commas(self.names)})"
        return [*setup, f"return {self.leaves.format(call) if len(plan.parts) > 1 else call}"]

    def transform(self, below: str, layer: Layer, name: str, setup: list[str]) -> str:
        """The transformed function's code. What it needs defined first is added to `setup`."""
        names, wrt = self.names, self.wrt
        if layer.transform == "jit":
            return self.jit(below, name, setup)
        if layer.transform in ("jvp", "vjp"):
            setup += function(name, names, self._product(below, layer))
            return name
        option = ""
        if layer.transform == "vmap":
            if len(wrt) < len(names):
                option = f", {self.mapped_axes}={tuple_of(0 if n in wrt else None for n in names)}"
        elif (places := tuple(map(names.index, wrt))) != (0,):
            option = f", argnums={places[0] if len(wrt) == 1 else places}"
        return f"{self.transforms}.{layer.transform}({below}{option})"

    def _product(self, below: str, layer: Layer) -> list[str]:
        names, wrt = self.names, self.wrt
        partial = below if wrt == names else f"lambda {commas(wrt)}: {below}({commas(names)})"
        directions = [self.array(direction) for direction in layer.directions]
        if layer.transform == "jvp":
            return [
                f"tangents = {tuple_of(directions)}",
                f"return {self.transforms}.jvp({partial}, {tuple_of(wrt)}, tangents)[1]",
            ]
        cotangent = directions[0]
        if len(directions) > 1:
            cotangent = self.nested_like_value.format(f"[{commas(directions)}]")
        return [
            f"value, pull_back = {self.transforms}.vjp({partial}, {commas(wrt)})",
            f"return pull_back({cotangent}){'[0]' * (len(wrt) == 1)}",
        ]
