"""A PyTorch function of some tensors, as the check sees it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from typing import Any

import torch
from torch.autograd import forward_ad
from torch.overrides import TorchFunctionMode

from ..call import Call, Selection
from ..directions import slope_along
from ..errors import FunctionRaised, NoPlace
from ..places import Place, in_derivative
from ..subject import FORWARD, VALUE, Direction, Subject, Vector, moved
from . import graph, saved
from .arguments import Arguments
from .blame import Blame, Values, hooks_on
from .origins import Origins, is_finite
from .rerounding import Rerounding
from .widening import Wide, uncompiled

# Each does what the one before it does, and more.
_BACKENDS = ("eager", "aot_eager", "aot_eager_decomp_partition", "inductor")


def subject_of(call: Call, selection: Selection) -> TorchSubject:
    return TorchSubject(Arguments(call, selection))


class TorchSubject(Subject):
    """With `along`, the function is the slope in that direction."""

    def __init__(
        self,
        arguments: Arguments,
        along: Vector | None = None,
        first_order: TorchSubject | None = None,
    ) -> None:
        self._arguments, self._along, self._first_order = arguments, along, first_order
        self._leaves, self.names = arguments.tensors, arguments.names
        self.point, self.left_out = arguments.vector(self._leaves), arguments.left_out
        self.epsilons = [
            float(torch.finfo(x.dtype).eps) for x in self._leaves for _ in range(1 + x.is_complex())
        ]
        self.given, self.arguments = arguments.given, arguments.argument_names
        self._usual_type = self._leaves[0].dtype.to_real()
        # The types of the cotangents in the real backward pass.
        self._types: set[Any] = set()
        # Lines through one point share, for each choice of what is held, its function and value.
        self._lines_point: Vector | None = None
        self._starts: dict[tuple[str, ...], tuple[Any, Any]] = {}

    def _function(self) -> Any:
        value, self.result = self._arguments.value(), self._arguments.result
        if self._along is None:
            return value
        gradient = graph.backward(value, self._leaves, create_graph=True)
        tangents = self._arguments.tensors_of(self._along, wide=False)
        return sum((part.conj() * tangent).real.sum() for part, tangent in zip(gradient, tangents))

    @contextmanager
    def _widened(self, point: Vector, mode: Wide | None = None) -> Iterator[None]:
        with self._arguments.at(point, wide=True), (mode or self._wide()).active():
            yield

    def _wide(self, hold: Callable[[Place, bool, Any], Any] | None = None) -> Wide:
        return Wide(self._usual_type, hold)

    def value(self, point: Vector) -> float:
        with self._arguments.at(point, wide=False):
            return float(self._function().detach())

    def gradient(self, point: Vector, mode: str) -> Vector:
        stance = (
            torch.compiler.set_stance(force_backend=mode) if mode in _BACKENDS else nullcontext()
        )
        with self._arguments.at(point, wide=False), stance:
            for node in graph.nodes(result := self._function()):
                self._watch(node)
            return self._backward(result)

    def _backward(self, result: Any) -> Vector:
        """By `backward`, as a training step would."""
        self._arguments.keep_gradients(result)
        if result.requires_grad:
            result.backward()
        absent = (x.grad is None for x in self._leaves for _ in range(1 + x.is_complex()))
        self.unreached = [leaf for leaf, is_absent in enumerate(absent) if is_absent]
        return self._arguments.vector([leaf.grad for leaf in self._leaves])

    @property
    def backends(self) -> Sequence[str]:
        return _BACKENDS if self.is_compiled and hasattr(torch.compiler, "set_stance") else ()

    def _watch(self, node: Any) -> None:
        self.is_compiled |= node.name().startswith("CompiledFunction")
        if not hasattr(node, "variable"):
            node.register_prehook(
                lambda arrived: self._types.update(x.dtype for x in arrived if x is not None)
            )

    @property
    def epsilon(self) -> float:
        return max([*self.epsilons, *(float(torch.finfo(dtype).eps) for dtype in self._types)])

    def rerounded(self, point: Vector, seed: int) -> tuple[float, Vector]:
        with self._arguments.at(point, wide=False), uncompiled(), Rerounding(seed):
            result = self._function()
            return float(result.detach()), self._backward(result)

    @cached_property
    def _first_look(self) -> tuple[float | str, Wide, dict[bool, dict[str, Place]]]:
        """The wide value, the mode after that call, and its stops (under True) and cuts."""
        places: dict[bool, dict[str, Place]] = {True: {}, False: {}}

        def note(place: Place, is_stop: bool, tensor: Any) -> Any:
            places[is_stop].setdefault(_name(place, is_stop), place)
            return tensor

        mode = self._wide(note)
        try:
            with self._widened(self.point, mode):
                before = _generators()
                value: float | str = _number(lambda: mode.finished(self._function()))
                mode.has_drawn = not all(map(torch.equal, before, _generators()))
        except FunctionRaised as error:
            value = f"in float64 it raises {error}"
        return value, mode, places

    def wide_value(self) -> float | str:
        return self._first_look[0]

    @property
    def stops(self) -> Mapping[str, Place]:
        return (self._first_order or self)._first_look[2][True]

    @property
    def cuts(self) -> Mapping[str, Place]:
        return self._first_look[2][False]

    @property
    def may_draw_anew(self) -> bool:
        return self._first_look[1].has_drawn

    @property
    def has_solver(self) -> bool:
        return self._first_look[1].has_solver

    @property
    def is_rough(self) -> bool:
        return self.has_solver or self._first_look[1].has_narrowed

    def wide_gradient(self, point: Vector) -> Vector:
        with self._widened(point):
            self._arguments.keep_gradients(result := self._function())
            graph.accumulate(result)
            gradient = [leaf.grad for leaf in self._leaves]
        return self._arguments.vector(gradient)

    def forward(self, point: Vector, direction: Direction) -> float | str:
        if self.is_compiled:
            return "compiled code has none"
        if any(place.operation in ("no_grad", "padding_idx") for place in self.stops.values()):
            return "it goes through `no_grad` and padding rows, so the two modes differ on purpose"
        try:
            with self._arguments.at(point, wide=False):
                slope = self._slope(direction)
                return 0.0 if slope is None else float(slope.detach())
        except FunctionRaised as error:
            lacks_rule = isinstance(error.__cause__, NotImplementedError)
            return "an operation has no rule for it" if lacks_rule else f"it raises {error}"

    def _slope(self, direction: Direction) -> Any:
        tangents = self._arguments.tensors_of(self.dense(direction), wide=False)
        with forward_ad.dual_level():
            with torch.no_grad():
                for leaf, tangent in zip(self._leaves, tangents):
                    leaf.copy_(forward_ad.make_dual(leaf.detach(), tangent))
            return forward_ad.unpack_dual(self._function()).tangent

    def line(
        self, point: Vector, direction: Direction, held: Collection[str]
    ) -> Callable[[float], float]:
        if self._lines_point is not point:
            self._lines_point, self._starts = point, {}
        starts, key = self._starts, tuple(held)

        def change(step: float) -> float:
            if key not in starts:
                run, is_known = self._holding(held), point is self.point and not held
                starts[key] = run, self._first_look[0] if is_known else run(point, _number)
            run, base = starts[key]
            return float(run(moved(point, direction, step), _number) - base) if step else 0.0

        return change

    def _holding(self, held: Collection[str]) -> Callable[[Vector, Callable[[Any], Any]], Any]:
        """Runs the wide function. What is held repeats the value that it had in the first call."""
        tape: dict[Any, Any] = {}

        def run(point: Vector, call: Callable[[Callable[[], Any]], Any]) -> Any:
            counts = Counter[str]()

            def hold(place: Place, is_stop: bool, tensor: Any) -> Any:
                if (name := _name(place, is_stop)) not in held:
                    return tensor
                counts[name] += 1
                with torch.no_grad():
                    return tape.setdefault(
                        (name, counts[name], tensor.shape), tensor.clone()
                    ).clone()

            mode = self._wide(hold if held else None)
            with self._widened(point, mode):
                return call(lambda: mode.finished(self._function()))

        return run

    def second_order(self, direction: Direction) -> Subject:
        return TorchSubject(self._arguments, self.dense(direction), self)

    def nonfinite_places(self, mode: str, direction: Direction) -> list[Place]:
        origins = Origins(self._arguments.modules)
        with self._arguments.at(self.point, wide=False), uncompiled(), origins.active():
            results = [self._slope(direction) if mode == FORWARD else self._function()]
            if mode not in (VALUE, FORWARD):
                results = graph.backward(results[0], self._leaves)
        if self.is_compiled and is_finite(results):
            raise NoPlace("it is finite when it is not compiled")
        places = [
            origin.place for origin in map(origins.of, results) if origin and origin.place.operation
        ][:1]
        return [in_derivative(place) if mode == FORWARD else place for place in places]

    def wrong_places(self, point: Vector, step: Direction, held: Collection[str]) -> list[Place]:
        def recorded(function: Callable[[], Any]) -> tuple[Values, Any]:
            with (values := Values(self._arguments.modules)).active():
                values.keep(result := function())
            return values, result

        def blame(function: Callable[[], Any]) -> list[Place]:
            here, result = recorded(function)
            weighing = Blame(here, forwards, back)
            weighing.weigh(result, self._leaves)
            leaf = self._arguments.tensor_with(min(step))
            return [*filter(None, [weighing.place(error)])] or hooks_on(leaf, here.hooked)[:1]

        run, claim = self._holding(held), slope_along(self.wide_gradient(point), step)
        with saved.without_checkpoints() as checkpoints:
            run(point, _number)
            (forwards, after), (back, before) = (
                run(moved(point, step, s), recorded) for s in (1, -1)
            )
            error = 2 * claim - float(after.detach() - before.detach())
            places: list[Place] = run(point, blame)
        if checkpoints and not places:
            return self._saved_places(saved.Recomputations, point)
        return places

    def raised_places(self, error: BaseException) -> list[Place]:
        if "modified by an inplace operation" in str(error):
            return self._saved_places(saved.Writes, self.point)
        if type(error).__name__ == "CheckpointError":
            return self._saved_places(saved.Recomputations, self.point)
        return []

    def _saved_places(self, search: Any, point: Vector) -> list[Place]:
        with self._arguments.at(point, wide=False), uncompiled():
            return list(search(self._arguments.modules).places(self._function, self._leaves))

    def operations(self) -> set[str]:
        with self._arguments.at(self.point, wide=False), uncompiled(), _Names() as seen:
            self._function()
        return set(seen.names)


class _Names(TorchFunctionMode):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def __torch_function__(self, function: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        name = getattr(function, "__name__", "").strip("_")
        self.names.add(name.removeprefix("linalg_").removeprefix("special_"))
        return function(*given, **(named or {}))


def _name(place: Place, is_stop: bool) -> str:
    return f"{place.file}:{place.line}" + ("" if is_stop else f" {place.operation}")


def _generators() -> list[Any]:
    """Their states."""
    gpus = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else ()
    return [torch.get_rng_state(), *gpus]


def _number(function: Callable[[], Any]) -> float:
    return float(function().detach())
