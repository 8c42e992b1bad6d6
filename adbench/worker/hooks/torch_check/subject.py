"""A PyTorch function of some tensors, as the check sees it."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.autograd import forward_ad

from ...check.places import Place
from ...check.subject import REVERSE, VALUE, Direction, Subject, Vector
from . import locating
from .widening import Wide


class TorchSubject(Subject):
    def __init__(
        self,
        function: Callable[[Sequence[Any]], Any],
        leaves: Sequence[Any],
        names: list[str],
        first_order: TorchSubject | None = None,
    ) -> None:
        self._function, self._leaves, self._first_order = function, leaves, first_order
        self.names, self.point = names, _doubles(leaves)

    @contextlib.contextmanager
    def _running(self, mode: Wide | None = None) -> Iterator[None]:
        """Every call draws the same random numbers, and leaves the caller's generator alone."""
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            with mode.active() if mode else contextlib.nullcontext():
                yield

    def _wide(self, stop: Callable[[str, Any], Any] | None = None) -> Wide:
        return Wide(self._leaves[0].dtype, stop)

    def _tensors(self, vector: Vector, *, wide: bool) -> list[Any]:
        return [
            torch.tensor(x, dtype=None if wide else y.dtype, device=y.device, requires_grad=True)
            for x, y in zip(vector, self._leaves)
        ]

    @cached_property
    def _first_look(self) -> tuple[Wide, list[str]]:
        """The mode after one call, and the lines that stopped the gradient."""
        lines: dict[str, Any] = {}
        mode = self._wide(lambda line, tensor: lines.setdefault(line, None) or tensor)
        leaves = self._tensors(self.point, wide=True)
        # The check says why, when it needs the wide function itself.
        with contextlib.suppress(Exception), self._running(mode):
            self._function(leaves)
        return mode, list(lines)

    @property
    def epsilon(self) -> float:
        types = self._first_look[0].types | {leaf.dtype for leaf in self._leaves}
        return max(float(torch.finfo(dtype).eps) for dtype in types)

    @property
    def stops(self) -> Sequence[str]:
        return (self._first_order or self)._first_look[1]

    @property
    def is_rough(self) -> bool:
        return self._first_look[0].is_rough

    def value(self) -> float:
        with self._running():
            return float(self._function(self._tensors(self.point, wide=False)).detach())

    def gradient(self, point: Vector) -> Vector:
        return self._gradient(self._tensors(point, wide=False), None)

    def wide_gradient(self, point: Vector) -> Vector:
        return self._gradient(self._tensors(point, wide=True), self._wide())

    def _gradient(self, leaves: Sequence[Any], mode: Wide | None) -> Vector:
        with self._running(mode):
            gradient = locating.backward(self._function(leaves), leaves)
        return _doubles(gradient)

    def forward(self, direction: Direction, *, wide: bool) -> float | None:
        leaves = self._tensors(self.point, wide=wide)
        tangents = self._tensors(self._dense(direction), wide=wide)
        try:
            with forward_ad.dual_level():
                duals = [forward_ad.make_dual(x, t.detach()) for x, t in zip(leaves, tangents)]
                with self._running(self._wide() if wide else None):
                    result = self._function(duals)
                slope = forward_ad.unpack_dual(result).tangent
        except Exception:
            return None
        # Forward mode goes through `no_grad`, so the two modes then differ on purpose.
        return None if slope is None or self.stops else float(slope.detach())

    def line(
        self, point: Vector, direction: Direction, released: Collection[str]
    ) -> Callable[[float], float]:
        run, dense = self._holding(point, released), self._dense(direction)
        base = float(run(point).detach())

        def change(step: float) -> float:
            try:
                return float(run([x + step * d for x, d in zip(point, dense)]).detach()) - base
            except (RuntimeError, ValueError):
                # A step may leave the domain of a distribution or a factorisation.
                return math.nan

        return change

    def _holding(self, point: Vector, released: Collection[str]) -> Callable[[Vector], Any]:
        """The wide function. After its first call, each stop repeats the value that it had then."""
        held, tape = set(self.stops) - set(released), dict[Any, Any]()

        def run(vector: Vector) -> Any:
            counts: dict[str, int] = defaultdict(int)

            def stop(line: str, tensor: Any) -> Any:
                if line not in held:
                    return tensor
                counts[line] += 1
                with torch.no_grad():
                    return tape.setdefault(
                        (line, counts[line], tensor.shape), tensor.clone()
                    ).clone()

            leaves = self._tensors(vector, wide=True)
            with self._running(self._wide(stop)):
                return self._function(leaves)

        return run

    def second_order(self, direction: Direction) -> Subject:
        tangents = [x.detach() for x in self._tensors(self._dense(direction), wide=False)]

        def slope(leaves: Sequence[Any]) -> Any:
            gradient = locating.backward(self._function(leaves), leaves, create_graph=True)
            return sum((part * tangent).sum() for part, tangent in zip(gradient, tangents))

        return TorchSubject(slope, self._leaves, self.names, self)

    def nonfinite_places(self, mode: str) -> list[Place]:
        search = {VALUE: locating.value_origin, REVERSE: locating.derivative_origins}.get(mode)
        leaves = self._tensors(self.point, wide=False)
        with self._running():
            return search(self._function, leaves) if search else []

    def wrong_place(
        self, point: Vector, step: Direction, released: Collection[str]
    ) -> Place | None:
        run, dense = self._holding(point, released), self._dense(step)
        points = ([x + sign * d for x, d in zip(point, dense)] for sign in (0, 1, -1))
        runs = [locating.custom_calls(run, vector) for vector in points]
        with self._running(self._wide()):
            return locating.wrong_rule(*runs)

    def operations(self) -> set[str]:
        with self._running():
            return locating.operations(self._function, self._tensors(self.point, wide=False))


def _doubles(tensors: Sequence[Any]) -> Vector:
    return [np.array(x.detach().to_dense().double().numpy(force=True)) for x in tensors]
