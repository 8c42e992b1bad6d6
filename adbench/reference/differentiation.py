"""Forward and reverse mode, as sweeps over what a tape recorded."""

from collections.abc import Callable, Sequence

import numpy as np

from adbench.language.program import Shape
from adbench.reference.arrays import Array, Arrays, Tape, absent, accumulate, total
from adbench.reference.selection import bounded, from_batch


class Linearized:
    """A function evaluated at a point, whose derivative there can be applied in either mode.

    `inner_axes` are the batch axes of the transforms inside the function.
    """

    def __init__(
        self, function: Callable[[Arrays], Array], point: Arrays, inner_axes: Sequence[int] = ()
    ) -> None:
        self._tape, self._inner_axes = Tape(), inner_axes
        self._inputs = [Array(x.base, self._tape, x) for x in point]
        self._result = function(self._inputs)
        self.value: Array = self._result.primal if self._result.tape is self._tape else self._result

    def forward(self, directions: Arrays) -> Array:
        tangents = dict(zip(self._inputs, directions, strict=True))
        last_use = {x: y for y in self._tape.results if y.step for x in y.step.operands}
        for y in self._tape.results:
            assert y.step
            given = [tangents.get(x) for x in y.step.operands]
            tangent = y.step.push(given, y.step.primals, y.primal)
            tangents[y] = bounded(tangent, "a derivative") if y.bounded else tangent
            for x in y.step.operands:
                if last_use[x] is y and x is not self._result:
                    tangents.pop(x, None)
        return tangents.get(self._result) or absent(self.value.shape)

    def reverse(self, direction: Array) -> list[Array]:
        cotangents = {self._result: direction}
        for y in reversed(self._tape.results):
            if not (cotangent := cotangents.pop(y, None)):
                continue
            assert y.step
            if y.bounded:
                cotangent = bounded(cotangent, "a derivative")
            for n, x in enumerate(y.step.operands):
                if x.tape is self._tape:
                    share = self._unbatched(y.step.pull(n, cotangent, y.step.primals, y.primal), x)
                    cotangents[x] = accumulate(cotangents[x], share) if x in cotangents else share
        return [cotangents.get(x) or absent(x.shape) for x in self._inputs]

    def _unbatched(self, cotangent: Array, x: Array) -> Array:
        """An array that a whole inner batch shares gets the sum of that batch's cotangents."""
        for axis in self._inner_axes:
            if (length := cotangent.base.near.shape[axis]) > x.base.near.shape[axis]:
                rows = from_batch(cotangent, axis, length)
                cotangent = total(rows.arranged(lambda places: np.moveaxis(places, 0, -1)))
        return cotangent


def transposed(function: Callable[[Array], Array], shape: Shape, cotangent: Array) -> Array:
    """Applies the transpose of a linear function, which takes arrays of this shape."""
    return Linearized(lambda xs: function(xs[0]), [absent(shape)]).reverse(cotangent)[0]
