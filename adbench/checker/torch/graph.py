"""Walk a backward graph and run it, while modes stay on."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_leaves


def accumulate(result: Any, *, create_graph: bool = False) -> None:
    """As `backward`, which would turn every mode off. So the engine is called directly."""
    if result.requires_grad:
        run = torch.autograd.Variable._execution_engine.run_backward
        start = (result,), (torch.ones_like(result),), True, create_graph
        run(*start, (), allow_unreachable=True, accumulate_grad=True)


def backward(result: Any, leaves: Sequence[Any], *, create_graph: bool = False) -> list[Any]:
    """As `torch.autograd.grad`, which leaves the graph for another pass."""
    found: Sequence[Any] = [None] * len(leaves)
    if any("CheckpointFunction" in node.name() for node in nodes(result)):
        # A reentrant checkpoint works only through `.grad`.
        accumulate(result, create_graph=create_graph)
        found = [leaf.grad for leaf in leaves]
        for leaf in leaves:
            leaf.grad = None
    elif result.requires_grad:
        run = torch.autograd.Variable._execution_engine.run_backward
        start = (result,), (torch.ones_like(result),), True, create_graph
        found = run(*start, tuple(leaves), allow_unreachable=True, accumulate_grad=False)
    return [torch.zeros_like(leaf) if g is None else g for g, leaf in zip(found, leaves)]


def operation_of(node: Any) -> str:
    name = re.sub(r"^.*::|^Linalg|Backward\d*$", "", node.name())
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()


def nodes(result: Any) -> list[Any]:
    found = [result.grad_fn] if result.grad_fn else []
    seen = set(found)
    for node in found:
        fresh = {before for before, _ in node.next_functions if before} - seen
        seen |= fresh
        found += fresh
    return found


def arrays_in(items: Any) -> list[Any]:
    """The tensors and floats among them, for NumPy."""
    numbers = (x for x in tree_leaves(items) if torch.is_tensor(x) or isinstance(x, float))
    return list(map(numbers_of, numbers))


def numbers_of(item: Any) -> Any:
    if not torch.is_tensor(item):
        return item
    dense = item.detach().to_dense()
    return (dense.double() if dense.is_floating_point() else dense).numpy(force=True)
