"""Run a program on the reference's arrays, with its definitions, loops and branches."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from adbench.language.dtypes import rounded_to
from adbench.language.operations import OPERATIONS
from adbench.language.program import Body, Node, Program
from adbench.reference import indexing, infinity, kinks, rounded
from adbench.reference.arithmetic import ARITHMETIC, INFINITE
from adbench.reference.arrays import Array, constant
from adbench.reference.operations import EVALUATORS
from adbench.reference.selection import amended, assembled, bounded

# Arrays and conditions, by name.
Known = dict[str, Any]


def given(values: Any) -> Array:
    """An input, or a number in the text."""
    numbers = rounded_to(ARITHMETIC.get().dtype, values).astype(float)
    array = constant(np.nan_to_num(numbers, posinf=INFINITE, neginf=-INFINITE))
    rounded.flushable(array.base)
    return bounded(array, "an input", may_be_infinite=True)


def run(program: Program, inputs: Mapping[str, Array]) -> Array:
    result: Array = _results(program.assignments, [program.result], dict(inputs))[0]
    return result


def _results(assignments: Mapping[str, Node], results: Sequence[Node], known: Known) -> list[Any]:
    for name, node in assignments.items():
        if node.bodies:
            operands = [_value(x, known) for x in node.operands]
            known.update(zip(node.options["names"], _control(node, operands, known), strict=True))
        else:
            known[name] = _value(node, known)
    return [_value(node, known) for node in results]


def _value(node: Node, known: Known) -> Any:
    if node.op == "name":
        return known[node.options["name"]]
    if node.op == "number":
        return given(node.options["value"])
    operands = [_value(x, known) for x in node.operands]
    if whole := indexing.counted(node.op, operands):
        return whole
    if node.definition:
        return run(node.definition, dict(zip(node.definition.inputs, operands, strict=True)))
    if ARITHMETIC.get().has_infinity:
        operands = infinity.admitted(node, operands)
    result = EVALUATORS[node.op](operands, node)
    assert result.shape == node.shape, node.op
    if node.boolean:
        return result
    if result.base.present is not None:
        # To the framework these are zeros like any other, which NaN does change.
        result = amended(result, lambda base: replace(base, present=None))
    return bounded(result, f"`{OPERATIONS[node.op].syntax or node.op}`", may_be_infinite=True)


def _control(node: Node, operands: list[Any], known: Known) -> list[Any]:
    def call(body: Body, arguments: Sequence[Any]) -> list[Any]:
        inner = known | dict(zip(body.parameters, arguments, strict=True))
        return _results(body.assignments, body.results, inner)

    def picked(condition: kinks.Condition, yes: list[Any], no: list[Any]) -> list[Any]:
        """Both are worked out, since the members of a batch may choose differently."""
        return [kinks.where(condition, a, b) for a, b in zip(yes, no, strict=True)]

    match node.op:
        case "cond":
            return picked(operands[0], *(call(body, operands[1:]) for body in node.bodies))
        case "while_loop":
            test, step = node.bodies
            for _ in range(node.options["steps"]):
                (goes_on,) = call(test, operands)
                if not (goes_on.holds | goes_on.edge).any():
                    break
                operands = picked(goes_on, call(step, operands), operands)
            return operands
        case "scan":
            carried, rows = node.options["carried"], []
            carry, xs = operands[:carried], operands[carried:]
            for n in range(node.options["steps"]):
                results = call(node.bodies[0], [*carry, *(x[n] for x in xs)])
                carry = results[:carried]
                rows.append(results[carried:])
            return [*carry, *(assembled(ys, np.stack) for ys in zip(*rows, strict=True))]
    return call(node.bodies[0], operands)
