"""A JAX function and its arguments, as the check sees them."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from ...check.places import Place
from ...check.subject import FORWARD, REVERSE, VALUE, Direction, Subject, Vector
from . import jaxprs, nonfinite, sources, widening
from .shares import Shares
from .steps import block_of
from .twins import Twin, Twins


class JaxSubject(Subject):
    """`function(leaves, others)` takes two lists of arrays. The derivative is by the first."""

    def __init__(
        self,
        function: Callable[[Any, Any], Any],
        leaves: Sequence[Any],
        others: Sequence[Any],
        names: list[str],
        first_order: JaxSubject | None = None,
    ) -> None:
        self._function, self._leaves, self._others = function, list(leaves), list(others)
        self._first_order, self._widener = first_order, widening.Widener()
        self.names, self.point = names, _doubles(leaves)
        self._wide: dict[str, Any] = {}

    @cached_property
    def _traced(self) -> tuple[Any, bool]:
        return self._trace(self._function, self._leaves)

    def _trace(self, function: Callable[..., Any], *vectors: Sequence[Any]) -> tuple[Any, bool]:
        """`function(*vectors, others)`, as a program of all their arrays in a row."""
        flat, tree = jax.tree_util.tree_flatten([*vectors, self._others])
        return jaxprs.trace(lambda *arrays: function(*tree.unflatten(arrays)), flat)

    @cached_property
    def _paths(self) -> list[tuple[Any, ...]]:
        try:
            return list(jaxprs.walk(self._traced[0]))
        except Exception:
            # The check says why when it first needs the program itself.
            return []

    @cached_property
    def epsilon(self) -> float:
        avals = [variable.aval for path in self._paths for variable in path[-1].outvars]
        types = {x.dtype for x in [*avals, *self._leaves] if jaxprs.is_inexact(x)}
        return max(float(jnp.finfo(dtype).eps) for dtype in types)

    @cached_property
    def stops(self) -> list[str]:
        """At the second order, a stop that only a rule has is no part of what the user meant."""
        paths = (path for path in self._paths if path[-1].primitive.name == "stop_gradient")
        names = dict.fromkeys(map(sources.stop_name, paths))
        meant = self._first_order.stops if self._first_order else names
        return [name for name in names if name in meant or ":" not in name]

    @property
    def is_rough(self) -> bool:
        return self._has_solver or self._widener.has_narrowed

    @cached_property
    def _has_solver(self) -> bool:
        kinds = ([equation.primitive.name for equation in path] for path in self._paths)
        around = {*jaxprs.RULES, "custom_linear_solve"}
        return any(k[-1] == "while" or (k[-1] == "scan" and around.intersection(k)) for k in kinds)

    def value(self) -> float:
        return float(self._function(self._leaves, self._others))

    def gradient(self, point: Vector) -> Vector:
        return _doubles(jax.grad(self._function)(self._narrow(point), self._others))

    def compiled_gradient(self) -> Vector | None:
        if not (self._paths and self._traced[1]):
            return None
        return _doubles(jax.jit(jax.grad(self._function))(self._leaves, self._others))

    def _slope(self, leaves: Any, tangents: Any, others: Any) -> Any:
        return jax.jvp(lambda x: self._function(x, others), (leaves,), (tangents,))[1]

    @cached_property
    def _forward(self) -> tuple[Any, Any] | None:
        """Its program, and that compiled. A `custom_vjp` refuses only as it is compiled."""
        try:
            program = self._trace(self._slope, self._leaves, self._leaves)[0]
            compiled = jax.jit(partial(jaxprs.run, program))
            compiled(*self._leaves, *self._leaves, *self._others)
        except Exception:
            return None
        return program, compiled

    def forward(self, direction: Direction, *, wide: bool) -> float | None:
        if self._forward is None:
            return None
        program, compiled = self._forward
        tangents = self._dense(direction)
        if wide:
            return float(self._run_wide(FORWARD, lambda: program, [*self.point, *tangents])[0])
        # A narrow type may not hold the tangent as it is.
        scale = max(float(abs(part).max()) for part in tangents) or 1.0
        self._tangents = self._narrow([part / scale for part in tangents])
        return scale * float(compiled(*self._leaves, *self._tangents, *self._others)[0])

    @cached_property
    def _reverse(self) -> Any:
        return self._trace(jax.grad(self._function), self._leaves)[0]

    def wide_gradient(self, point: Vector) -> Vector:
        return self._run_wide(REVERSE, lambda: self._reverse, point)

    def _run_wide(self, mode: str, program: Callable[[], Any], inputs: Vector) -> Vector:
        if mode not in self._wide:
            self._wide[mode] = jax.jit(partial(self._widener.run, program()))
        with jaxprs.x64(True):
            return _doubles(self._wide[mode](*inputs, *self._wide_others))

    @cached_property
    def _wide_others(self) -> list[Any]:
        return [widening.widen(jnp.asarray(other)) for other in self._others]

    def _twins(self, held: Any) -> Twins:
        def is_held(path: Any) -> Any:
            name = sources.stop_name(path)
            return held[self.stops.index(name)] if name in self.stops else False

        return Twins(self._widener, is_held)

    @cached_property
    def _change(self) -> Any:
        program = self._traced[0]

        def change(point: Any, direction: Any, step: Any, held: Any, others: Any) -> Any:
            inputs = [Twin(x, x + step * d) for x, d in zip(point, direction)]
            return self._twins(held).run(program, [*inputs, *map(Twin, others)])[0].change

        return jax.jit(change)

    def line(
        self, point: Vector, direction: Direction, released: Collection[str]
    ) -> Callable[[float], float]:
        compiled, held = self._change, np.array([name not in released for name in self.stops], bool)
        with jaxprs.x64(True):
            vectors = jax.device_put([point, self._dense(direction)])

        def change(step: float) -> float:
            with jaxprs.x64(True):
                try:
                    return float(compiled(*vectors, np.float64(step), held, self._wide_others))
                except (RuntimeError, ValueError):
                    # The function's own checks, such as a solver's, may refuse a large step.
                    if abs(step) < 1e-5:
                        raise
                    return math.nan

        return change

    def second_order(self, direction: Direction) -> Subject:
        tangents = self._narrow(self._dense(direction))

        def slope(leaves: Any, others: Any) -> Any:
            gradient = jax.grad(self._function)(leaves, others)
            return sum(jnp.sum(part * tangent) for part, tangent in zip(gradient, tangents))

        return JaxSubject(slope, self._leaves, self._others, self.names, self)

    def nonfinite_places(self, mode: str) -> list[Place]:
        inputs = [*self._leaves, *self._others]
        if mode == VALUE:
            return _value_origin(self._traced[0], inputs)
        if mode == FORWARD and self._forward:
            inputs = [*self._leaves, *self._tangents, *self._others]
            return _in_derivative(_value_origin(self._forward[0], inputs))
        block = block_of(self._traced[0], range(len(inputs)))
        found = nonfinite.derivative_origins(block, inputs, len(self._leaves))
        if mode == REVERSE and (not found or found[0].is_vague):
            return _in_derivative(_value_origin(self._reverse, inputs)) or found
        return found

    def wrong_place(
        self, point: Vector, step: Direction, released: Collection[str]
    ) -> Place | None:
        inputs = [*self._narrow(point), *self._others]
        pairs = [
            (Twin(x, x + step[n]), Twin(x, x - step[n])) if n in step else (Twin(x), Twin(x))
            for n, x in enumerate([*point, *self._wide_others])
        ]
        flags = [position < len(point) for position in range(len(inputs))]
        shares = Shares(self._twins([name not in released for name in self.stops]))
        block = block_of(self._traced[0], range(len(inputs)))
        return shares.blame(block, inputs, pairs, flags, [1.0])

    def operations(self) -> set[str]:
        found = set()
        for path in self._paths:
            place = sources.place_of(path)
            found.add(place.within or place.operation)
        return found

    def _narrow(self, vector: Vector) -> list[Any]:
        if vector is self.point:
            return self._leaves
        return [jnp.asarray(np.asarray(x).astype(y.dtype)) for x, y in zip(vector, self._leaves)]


def _doubles(arrays: Sequence[Any]) -> Vector:
    return [np.asarray(array).astype(np.float64) for array in arrays]


def _value_origin(program: Any, inputs: Sequence[Any]) -> list[Place]:
    found = nonfinite.value_origin(block_of(program, range(len(inputs))), inputs)
    return [found] if found else []


def _in_derivative(places: Sequence[Place]) -> list[Place]:
    """These are operations of a derivative's own program, which carry the line that they serve."""
    complaint = "the derivative is not finite: in computing it, "
    return [replace(place, complaint=complaint + place.complaint, steps=()) for place in places]
