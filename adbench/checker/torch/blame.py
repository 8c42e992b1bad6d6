"""Find the backward node to blame for a wrong slope.

Over a small step, every tensor in the graph changes by an amount that can be measured, and the
backward pass gives each a cotangent. A right rule keeps the sum of their products the same from a
node's outputs to its inputs, so what a node adds to that sum is its part of the error.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..frames import is_users
from ..places import BRANCHES, Place, cut_before, disagreeing_rule, wrong_rule
from . import graph
from .tape import Entry, Tape

# Of the whole error, the least part that one node must have in order to be named.
_LEAST_SHARE = 0.05


class Values(Tape):
    """What each tensor of the graph held, by keys that are the same in every run."""

    def __init__(self, modules: Mapping[str, Any]) -> None:
        super().__init__(modules)
        self.tensors: dict[Any, Any] = {}
        # By node: the inputs that carry no gradient.
        self.constants: dict[int, list[Any]] = {}
        self.hooked: list[Any] = []

    def key(self, node: Any, position: int) -> Any:
        if hasattr(node, "variable"):
            return id(node.variable)
        return node._sequence_nr() - self.first_number, node.name(), position

    def note(self, entry: Entry) -> None:
        live = [x for x in entry.inputs if getattr(x, "requires_grad", False)]
        for tensor in live:
            self.keep(tensor)
        others = [x for x in entry.inputs if not any(x is y for y in live)]
        self.constants[entry.number - self.first_number] = graph.arrays_in(others)
        self.hooked += [x for x in live if x._backward_hooks and not x.is_leaf]

    def keep(self, tensor: Any) -> None:
        # Writing into a view gives its base a node.
        for x in (tensor,) if tensor._base is None else (tensor, tensor._base):
            key = self.key(x.grad_fn, x.output_nr) if x.grad_fn else id(x)
            if x.requires_grad and key not in self.tensors:
                self.tensors[key] = x.detach().to_dense().clone()


class Blame:
    """From runs at a point, and a step to either side."""

    def __init__(self, here: Values, forwards: Values, back: Values) -> None:
        self._here, self._sides = here, (forwards, back)
        # By node: the change that its rule claims, and the one that happened.
        self._claimed: dict[Any, float] = {}
        self._measured: dict[Any, float] = {}
        self._writers: list[Any] = []

    def weigh(self, result: Any, leaves: Sequence[Any]) -> None:
        for node in graph.nodes(result):
            if not hasattr(node, "variable"):
                self._watch(node)
        graph.backward(result, leaves)

    def _watch(self, node: Any) -> None:
        def before(arrived: Any) -> Any:
            self._measured[node] = self._flow(arrived, [(node, n) for n in range(len(arrived))])
            # A rule that writes into its cotangent then spoils nothing, and is seen to write.
            is_custom = self._here.is_custom(node)
            return tuple(x if x is None else x.clone() for x in arrived) if is_custom else None

        def after(passed: Any, arrived: Any) -> None:
            self._claimed[node] = self._flow(passed, node.next_functions)
            if self._here.is_custom(node) and any(x is not None and x._version for x in arrived):
                self._writers.append(node)

        node.register_prehook(before)
        node.register_hook(after)

    def _flow(self, cotangents: Any, edges: Any) -> float:
        """NaN if a change is not known."""
        total = 0.0
        for cotangent, (node, position) in zip(cotangents, edges):
            if cotangent is None or node is None:
                continue
            after, before = (x.tensors.get(self._here.key(node, position)) for x in self._sides)
            if after is not None and before is not None and after.shape == before.shape:
                terms = (cotangent.detach().to_dense().conj() * (after - before)).real
                total += float(terms.nan_to_num(0, 0, 0).sum())
            elif not hasattr(node, "variable") and cotangent.to_dense().any():
                return float("nan")
        return total

    def place(self, error: float) -> Place | None:
        """`error` is that of the whole function over the step. None if no node has a part in it."""
        errors = {x: abs(claim - self._measured[x]) for x, claim in self._claimed.items()}
        most = max((x for x in errors.values() if x > _LEAST_SHARE * abs(error) > 0), default=None)
        if most is None:
            return self._writer() if self._writers else None
        node = next(node for node in errors if errors[node] == most)
        _, place, inputs = self._here.entry_of(node)
        arrays = graph.arrays_in(inputs)
        if self._here.is_custom(node):
            return disagreeing_rule(place, self._claimed[node], self._measured[node], arrays)
        if place.operation in BRANCHES or not self._has_changing_constant(node):
            return wrong_rule(place, arrays, self._changes(node))
        if rule := self._here.rule_around(node):
            return replace(
                rule,
                complaint="the custom rule of {} cannot itself be differentiated",
                reason="its backward uses numbers that carry no gradient, such as those that its "
                "forward computed and saved",
            )
        raise cut_before(place)

    def _changes(self, node: Any) -> Iterator[tuple[Any, Any]]:
        for key in (self._here.key(*edge) for edge in node.next_functions if edge[0] is not None):
            here, after, before = (x.tensors.get(key) for x in (self._here, *self._sides))
            if here is not None:
                yield graph.numbers_of(after - here), graph.numbers_of(before - here)

    def _has_changing_constant(self, node: Any) -> bool:
        number = node._sequence_nr() - self._here.first_number
        own, *others = (x.constants.get(number, []) for x in (self._here, *self._sides))
        return not all(np.array_equal(a, b) for other in others for a, b in zip(own, other))

    def _writer(self) -> Place:
        node = self._writers[0]
        code = node._forward_cls.backward.__code__
        return replace(
            self._here.entry_of(node).place,
            complaint="the custom rule of {} writes into the gradient that it is given",
            reason=f"PyTorch shares that memory, so its backward (line {code.co_firstlineno}) must "
            "clone it first",
        )


def hooks_on(leaf: Any, tensors: Sequence[Any]) -> list[Place]:
    """The user's hooks that may have changed this leaf's gradient, on it or on these tensors."""
    tables = [leaf._post_accumulate_grad_hooks, *(x._backward_hooks for x in [leaf, *tensors])]
    hooks: list[Callable[..., Any]] = [x for table in tables for x in (table or {}).values()]
    codes = (getattr(hook, "__code__", None) for hook in hooks)
    complaint = "this {} is given the gradient, and may be what changes it"
    return [
        Place("hook", code.co_filename, code.co_firstlineno, complaint=complaint)
        for code in dict.fromkeys(codes)
        if code and is_users(code.co_filename)
    ]
