"""Turn a function of any pytrees into one of two flat lists of arrays, with a scalar result."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import tree_util

from ...check.subject import first_parameter, no_leaves, no_result, weights
from . import jaxprs
from .subject import JaxSubject


def subject_of(function: Callable[..., Any], arguments: Sequence[Any]) -> JaxSubject:
    first, rest = arguments[0], tuple(arguments[1:])
    keyed, first_tree = tree_util.tree_flatten_with_path(_with_arrays(first))
    flat = [leaf for _, leaf in keyed]
    leaves: list[Any] = []
    names: list[str] = []
    # Where in `leaves` each of the first argument's is. A complex one is there as two parts.
    spans: dict[int, slice] = {}
    for position, (path, leaf) in enumerate(keyed):
        if jaxprs.is_inexact(leaf) and hasattr(leaf, "shape") and leaf.size:
            parts = (
                {".real": leaf.real, ".imag": leaf.imag} if np.iscomplexobj(leaf) else {"": leaf}
            )
            spans[position] = slice(len(leaves), len(leaves) + len(parts))
            leaves += map(jnp.asarray, parts.values())
            names += (first_parameter(function) + tree_util.keystr(path) + part for part in parts)
    if not leaves:
        raise no_leaves(first)
    rest_flat, rest_tree = tree_util.tree_flatten(rest)
    # Integers stay concrete, as a shape or a mask may need, and floats are passed as data would be.
    data = [n for n, x in enumerate(rest_flat) if isinstance(x, jax.Array) and jaxprs.is_inexact(x)]

    def flat_function(leaves: Sequence[Any], others: Sequence[Any]) -> Any:
        own, given = list(flat), list(rest_flat)
        for position, span in spans.items():
            parts = leaves[span]
            own[position] = jax.lax.complex(*parts) if len(parts) == 2 else parts[0]
        for position, other in zip(data, others):
            given[position] = other
        return _scalar(function(first_tree.unflatten(own), *rest_tree.unflatten(given)))

    def with_concrete_data(leaves: Sequence[Any], _: Sequence[Any]) -> Any:
        with jax.ensure_compile_time_eval():
            return flat_function(leaves, [])

    others = [rest_flat[n] for n in data]
    if _needs_values(flat_function, leaves, others):
        return JaxSubject(with_concrete_data, leaves, [], names)
    return JaxSubject(flat_function, leaves, others, names)


def _needs_values(function: Callable[..., Any], *arguments: Any) -> bool:
    """Whether it hands an array to NumPy, or selects by a mask, which no tracer allows."""
    try:
        jax.eval_shape(function, *arguments)
    except Exception as error:
        kinds = jax.errors.TracerArrayConversionError, jax.errors.NonConcreteBooleanIndexError
        return isinstance(error, kinds)
    return False


def _with_arrays(tree: Any) -> Any:
    """A Python float is a parameter, except in an Equinox module, where it is a setting."""
    module = getattr(sys.modules.get("equinox"), "Module", ())
    return tree_util.tree_map(
        lambda leaf: jnp.asarray(leaf) if type(leaf) in (float, complex) else leaf,
        tree,
        is_leaf=lambda node: isinstance(node, module),
    )


def _scalar(result: Any) -> Any:
    """The loss of `(loss, aux)`. Any other structure is summed with fixed random weights."""
    if isinstance(result, tuple) and len(result) == 2 and getattr(result[0], "shape", None) == ():
        result = result[0]
    parts = [jnp.asarray(x) if isinstance(x, float) else x for x in tree_util.tree_leaves(result)]
    parts = [part for part in parts if jaxprs.is_inexact(part)]
    parts = [y for x in parts for y in ([x.real, x.imag] if jnp.iscomplexobj(x) else [x])]
    if not parts:
        raise no_result(result)
    if len(parts) == 1 and parts[0].shape == ():
        return parts[0]
    factors = weights([part.shape for part in parts])
    return sum(jnp.sum(part * factor.astype(part.dtype)) for part, factor in zip(parts, factors))
