"""Turn a function of modules, tensors and containers into one of a flat list of tensors."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils import _pytree as pytree

from ...check.subject import first_parameter, no_leaves, no_result, weights
from .subject import TorchSubject


def subject_of(function: Callable[..., Any], arguments: Sequence[Any]) -> TorchSubject:
    keyed, tree = pytree.tree_flatten_with_path(arguments[0])
    first = [_as_tensor(item) for _, item in keyed]
    # By their ids, so that tied weights are one leaf.
    found: dict[int, tuple[str, Any]] = {}
    for (path, _), item in zip(keyed, first):
        name = first_parameter(function) + pytree.keystr(path)
        if isinstance(item, torch.nn.Module):
            named = [(f"{name}.{n}", p) for n, p in item.named_parameters() if p.requires_grad]
        else:
            named = [(name, item)] if torch.is_tensor(item) else []
        found.update((id(x), (n, x)) for n, x in named if x.is_floating_point() and x.numel())
    if not found:
        raise no_leaves(arguments[0])
    everything = [*first, *pytree.tree_leaves(arguments[1:])]
    modules = [m for x in everything if isinstance(x, torch.nn.Module) for m in x.modules()]

    def flat_function(leaves: Sequence[Any]) -> Any:
        standing_in = dict(zip(found, leaves))
        given = pytree.tree_unflatten([standing_in.get(id(x), x) for x in first], tree)
        with _swapped(modules, standing_in):
            return _scalar(function(given, *arguments[1:]))

    names, leaves = zip(*found.values())
    return TorchSubject(flat_function, leaves, list(names))


def _as_tensor(item: Any) -> Any:
    is_number = type(item) is float or (isinstance(item, np.ndarray) and item.dtype.kind == "f")
    return torch.tensor(item) if is_number else item


@contextlib.contextmanager
def _swapped(modules: Sequence[Any], standing_in: dict[int, Any]) -> Iterator[None]:
    """Buffers are copied, so that running statistics are the same in every call."""
    tables = [(m._parameters, m._buffers) for m in modules]
    saved = [(table, dict(table)) for pair in tables for table in pair]
    try:
        for parameters, buffers in tables:
            parameters.update({n: standing_in.get(id(p), p) for n, p in parameters.items()})
            buffers.update({n: b.clone() for n, b in buffers.items() if b is not None})
        yield
    finally:
        for table, content in saved:
            table.update(content)


def _scalar(result: Any) -> Any:
    """The loss of `(loss, aux)`. Any other structure is summed with fixed random weights."""
    if isinstance(result, tuple) and len(result) == 2 and getattr(result[0], "shape", None) == ():
        result = result[0]
    parts = [x for x in pytree.tree_leaves(result) if torch.is_tensor(x)]
    parts = [torch.view_as_real(x) if x.is_complex() else x for x in parts]
    parts = [x for x in parts if x.is_floating_point()]
    if not parts:
        raise no_result(result)
    if len(parts) == 1 and parts[0].numel() == 1:
        return parts[0].sum()
    factors = weights([tuple(part.shape) for part in parts])
    return sum((x * torch.as_tensor(w).to(x)).sum() for x, w in zip(parts, factors))
