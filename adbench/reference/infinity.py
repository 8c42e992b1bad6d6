"""`inf`, as masks and open bounds use it.

The reference puts a huge number in its place. That gives the same result as floating point only
in the operations named here, so in any other an infinite operand has no value.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from adbench.language.operations import OPERATIONS
from adbench.language.plan import Plan
from adbench.language.program import Node
from adbench.reference.arithmetic import INFINITE, Grid
from adbench.reference.arrays import Array, aligned
from adbench.reference.selection import undefined

_EITHER_SIGN = """where maximum minimum clip max min Lt LtE Gt GtE USub Index Set reshape transpose
concatenate stack sigmoid tanh relu stop_gradient"""
_MINUS_ONLY = ("exp", "softmax", "log_softmax", "logsumexp")
_NO_VALUE = "arithmetic on inf has no finite value here"


def is_used(plan: Plan) -> bool:
    numbers = [node.options["value"] for node in plan.program.nodes() if node.op == "number"]
    return any(np.isinf(x).any() for x in plan.inputs.values()) or math.inf in map(abs, numbers)


def _signs(x: Array) -> Grid:
    return np.sign(x.base.near) * (np.abs(x.base.near) > INFINITE / 2)


def admitted(node: Node, operands: Sequence[Any]) -> list[Any]:
    """The operands, with no value wherever the operation cannot take the infinity that is there."""
    if node.op in _EITHER_SIGN.split() or OPERATIONS[node.op].move:
        return list(operands)
    if node.op in ("Add", "Sub"):
        a, b = aligned(*operands)
        cancel = _signs(a) * _signs(b) == (-1 if node.op == "Add" else 1)
        return [undefined(a, cancel, _NO_VALUE), b]
    if node.op in _MINUS_ONLY:
        signs = _signs(x := operands[0])
        lost = signs > 0
        if node.op != "exp":
            axes = tuple(np.atleast_1d(node.options["axis"]) - len(x.shape))
            lanes = (signs < 0).reshape(*signs.shape[:-1], *x.shape)
            lost |= (lanes & lanes.all(axes, keepdims=True)).reshape(signs.shape)
        return [undefined(x, lost, _NO_VALUE)]
    return [
        undefined(x, _signs(x) != 0, _NO_VALUE) if isinstance(x, Array) else x for x in operands
    ]
