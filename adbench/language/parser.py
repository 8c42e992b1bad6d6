"""Read a computation's text into a `Program`. The text is parsed, and never executed."""

import ast
import math
import operator
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from adbench.language.builder import Builder, Value, resolve_index
from adbench.language.operations import OPERATIONS
from adbench.language.program import Node, Program, Refusal, Shape
from adbench.syntax import parse_python
from adbench.tomlfile import suggest

MAX_TEXT_LENGTH = 20_000
MAX_DEPTH = 60
MAX_STEPS = 50_000

_MODULES = {"np", "numpy", "jnp", "jax", "lax", "nn", "linalg", "scipy", "special", "math"}
_CONSTANTS = {"pi": math.pi, "e": math.e}
_FOLDS: dict[str, Callable[..., Any]] = {
    "Add": operator.add,
    "Sub": operator.sub,
    "Mult": operator.mul,
    "Div": operator.truediv,
    "FloorDiv": operator.floordiv,
    "Mod": operator.mod,
    "Pow": lambda a, b: a**b if abs(b) <= 64 else float(a) ** b,
    "USub": operator.neg,
}

Scope = dict[str, Value]


@dataclass(frozen=True, eq=False, repr=False)
class _Function:
    tree: ast.FunctionDef
    scope: Scope

    def __repr__(self) -> str:
        return f"the function {self.tree.name}"


def parse(text: str, inputs: Mapping[str, Shape]) -> Program:
    if len(text) > MAX_TEXT_LENGTH:
        raise Refusal(f"longer than the limit of {MAX_TEXT_LENGTH:,} characters")
    try:
        body = parse_python(textwrap.dedent(text)).body
    except SyntaxError as error:
        raise Refusal(f"line {error.lineno or 1}: {error.msg}") from None
    except (RecursionError, MemoryError, ValueError):
        raise Refusal(f"line 1: nested past the limit of {MAX_DEPTH} levels") from None
    if not body:
        raise Refusal("it is empty; write an expression, such as sin(x)")
    reader = _Reader(inputs)
    try:
        scope = {name: _name(name, Node("", shape)) for name, shape in inputs.items()}
        result = reader.build.numbers(reader.body(body, scope))
    except Refusal as refusal:
        raise Refusal(f"line {reader.line}: {refusal}") from None
    except RecursionError:
        raise Refusal(f"line {reader.line}: nested past the limit of {MAX_DEPTH} levels") from None
    return Program(inputs, reader.assignments, result)


def _name(name: str, like: Node) -> Node:
    return Node("name", like.shape, options={"name": name}, boolean=like.boolean)


def _outside(node: ast.AST, advice: str = "") -> Refusal:
    try:
        shown = ast.unparse(node).splitlines()[0][:50]
    except RecursionError:
        shown = type(node).__name__
    return Refusal(f"`{shown}` is outside the language{'; ' if advice else ''}{advice}")


class _Reader:
    def __init__(self, inputs: Mapping[str, Shape]) -> None:
        self.build = Builder()
        self.assignments: dict[str, Node] = {}
        self.line = 1
        self._taken = set(inputs)
        self._depth = self._steps = 0

    def body(self, statements: Sequence[ast.stmt], scope: Scope) -> Value:
        """The last statement gives the result."""
        *first, last = statements
        for statement in first:
            self._statement(statement, scope)
        match last:
            case ast.Expr(value) | ast.Return(ast.expr() as value):
                return self._value(value, scope)
            case ast.Assign([ast.Name(name)]) | ast.AugAssign(ast.Name(name)):
                self._statement(last, scope)
                return scope[name]
        self._statement(last, scope)
        self.line = last.lineno
        raise Refusal("the last line must be the result; add an expression after it")

    def _statement(self, statement: ast.stmt, scope: Scope) -> None:
        self.line = statement.lineno
        match statement:
            case ast.Assign([ast.Name(name)], value):
                scope[name] = self._bind(name, self._value(value, scope))
            case ast.Assign([ast.Tuple(targets)], value):
                values = self._value(value, scope)
                names = [target.id for target in targets if isinstance(target, ast.Name)]
                if not isinstance(values, tuple) or not len(names) == len(targets) == len(values):
                    raise _outside(
                        statement, "put as many values on the right as names on the left"
                    )
                scope.update(zip(names, map(self._bind, names, values), strict=True))
            case ast.AugAssign(ast.Name(name) as target, op, value):
                operands = [self._value(target, scope), self._value(value, scope)]
                scope[name] = self._bind(name, self._operate(statement, op, operands))
            case ast.Assign([ast.Subscript()]) | ast.AugAssign(ast.Subscript()):
                raise _outside(statement, "write x = x.at[i].set(value)")
            case ast.For(ast.Name(name), ast.Call(ast.Name("range"), bounds, []), body, []):
                limits = [self._value(bound, scope) for bound in bounds]
                if not 1 <= len(limits) <= 3 or {*map(type, limits)} != {int} or limits[2:] == [0]:
                    raise Refusal("`range` takes whole numbers, known before the computation runs")
                for scope[name] in range(*limits):
                    self.build.spend()
                    for inner in body:
                        self._statement(inner, scope)
            case ast.FunctionDef(name, ast.arguments([], _, None, [], [], None, []), _, []):
                scope[name] = _Function(statement, scope)
            case _:
                raise _outside(statement, "before the last line go assignments, loops and defs")

    def _bind(self, name: str, value: Value) -> Value:
        if isinstance(value, tuple):
            self._step(len(value))
            return tuple(self._bind(name, item) for item in value)
        if not isinstance(value, Node) or value.op in ("name", "number"):
            return value
        base = name if name.isascii() else "value"
        unique = base if base not in self._taken else f"{base}_{len(self.assignments) + 1}"
        while unique in self._taken:
            unique += "_"
        self._taken.add(unique)
        self.assignments[unique] = value
        return _name(unique, value)

    def _step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps > MAX_STEPS:
            raise Refusal(f"more than the limit of {MAX_STEPS:,} terms, loops unrolled")

    def _value(self, node: ast.expr, scope: Scope) -> Value:
        self._step()
        self._depth += 1
        self.line = node.lineno
        if self._depth > MAX_DEPTH:
            raise Refusal(f"nested past the limit of {MAX_DEPTH} levels; use a loop or assignments")
        value = self._expression(node, scope)
        self._depth -= 1
        if type(value) is complex or (type(value) in (int, float) and not abs(value) < 2**1024):
            raise Refusal("a constant here is not a finite real number")
        return value

    def _expression(self, node: ast.expr, scope: Scope) -> Value:
        def value(inner: ast.expr | None) -> Value:
            return inner and self._value(inner, scope)

        match node:
            case ast.Constant(constant) if not isinstance(constant, str | bytes):
                return constant
            case ast.Name(name) if name in scope:
                return scope[name]
            case ast.Name(name) | ast.Attribute(ast.Name("np" | "jnp" | "math"), name):
                if name in _CONSTANTS:
                    return _CONSTANTS[name]
                raise Refusal(f"`{name}` is not defined; {suggest(name, [*scope, *_CONSTANTS])}")
            case ast.Tuple(items) | ast.List(items):
                return tuple(map(value, items))
            case ast.Slice(lower, upper, step):
                return slice(value(lower), value(upper), value(step))
            case ast.UnaryOp(ast.UAdd(), operand):
                return value(operand)
            case ast.UnaryOp(op, operand):
                return self._operate(node, op, [value(operand)])
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
                return self._operate(node, op, [value(left), value(right)])
            case ast.Attribute(owner, "T"):
                return self.build.call("transpose", [value(owner)], {})
            case ast.Attribute(owner, "shape"):
                return self.build.numbers(value(owner)).shape
            case ast.Subscript(owner, index) if not isinstance(index, ast.List):
                items, at = value(owner), value(index)
                if isinstance(items, tuple) and type(at) is int and -len(items) <= at < len(items):
                    return items[at]
                return self.build.subscript(self.build.numbers(items), at)
            case ast.Call(
                ast.Attribute(
                    ast.Subscript(ast.Attribute(owner, "at"), index), "set" | "add" as how
                ),
                [new],
                [],
            ) if not isinstance(index, ast.List):
                array = self.build.numbers(value(owner))
                picks, _ = resolve_index(array.shape, value(index))
                name = "Set" if how == "set" else "AddAt"
                if not picks:
                    raise Refusal("`.at` needs an array, and this is a single number")
                return self.build.apply(name, [array, value(new)], index=picks)
            case ast.Call():
                return self._call(node, scope)
            case ast.IfExp() | ast.BoolOp() | ast.Compare():
                raise _outside(node, "use where(condition, a, b), with & and | between conditions")
        raise _outside(node)

    def _operate(self, node: ast.AST, op: ast.AST, operands: list[Value]) -> Value:
        name = type(op).__name__
        if name in _FOLDS and all(isinstance(x, int | float) for x in operands):
            try:
                return _FOLDS[name](*operands)
            except ArithmeticError:
                raise Refusal("a constant here divides by zero, or overflows") from None
        if name not in OPERATIONS:
            raise _outside(node, "a power is written **" if name == "BitXor" else "")
        if all(isinstance(x, Node) and x.boolean for x in operands) and name in ("Add", "Sub"):
            raise _outside(node, "NumPy does not add conditions as numbers; use | or where")
        if name == "Pow" and type(operands[1]) is int:
            return self.build.apply("WholePow", operands[:1], n=operands[1])
        return self.build.apply(name, operands)

    def _call(self, node: ast.Call, scope: Scope) -> Value:
        owner: list[Value] = []
        match node.func:
            case ast.Name(name):
                pass
            case ast.Attribute(base, name):
                if not _is_module(base, scope):
                    owner = [self._value(base, scope)]
            case _:
                raise _outside(node)
        callable_names = [key for key, entry in OPERATIONS.items() if not entry.syntax]
        defined = scope.get(name) if isinstance(node.func, ast.Name) else None
        if not isinstance(defined, _Function) and name not in [*callable_names, "array", "len"]:
            hint = suggest(name, callable_names)
            hint = hint if hint.endswith("?") else "docs/functions.md lists them"
            raise Refusal(f"there is no function `{name}`; {hint}")
        arguments = owner + [self._value(argument, scope) for argument in node.args]
        keywords = {str(k.arg): self._value(k.value, scope) for k in node.keywords}
        self.line = node.lineno
        if isinstance(defined, _Function):
            names = [argument.arg for argument in defined.tree.args.args]
            if keywords or len(names) != len(arguments):
                raise Refusal(f"these arguments do not fit {name}({', '.join(names)})")
            inner = defined.scope | dict(zip(names, map(self._bind, names, arguments), strict=True))
            return self.body(defined.tree.body, inner)
        if name in ("array", "len"):
            if keywords or len(arguments) != 1:
                raise Refusal(f"these arguments do not fit {name}(a)")
            array = self.build.numbers(arguments[0])
            if name == "len" and not array.shape:
                raise Refusal("a single number has no length")
            return array if name == "array" else array.shape[0]
        if owner and name in ("reshape", "transpose") and len(arguments) > 2:
            arguments = [*owner, tuple(arguments[1:])]
        return self.build.call(name, arguments, keywords)


def _is_module(node: ast.expr, scope: Scope) -> bool:
    while isinstance(node, ast.Attribute) and node.attr in _MODULES:
        node = node.value
    return isinstance(node, ast.Name) and node.id in _MODULES and node.id not in scope
