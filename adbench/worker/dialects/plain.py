"""NumPy's dialect, which a framework's overrides."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple

import numpy as np

from .settings import Setting

# A public name, its function, and the arguments and keywords of each sample call.
Samples = Callable[[], Iterator[tuple[str, Any, Sequence[Any], Mapping[str, Any]]]]


class LastRound(NamedTuple):
    """A costly way to make a call, which a hunt leaves until the end."""

    name: str
    setting: str
    modes: Sequence[str] = ()
    limit_s: float = 10
    variables: Mapping[str, str] = {}


class Dialect:
    array_type: Any = np.ndarray
    # Its arrays' module in full, the import of its short name, and the function that makes one.
    namespace, statement, maker = "numpy", "import numpy as np", "np.array"
    # What follows an array to give it another type, and the switches that float64 needs.
    cast = ".astype('{}')"
    wide_switches: Mapping[str, Any] = {}
    # The names that examples use without importing them.
    usual_names: Mapping[str, str] = {"np": "numpy"}
    # By their words in a finding's title.
    settings: Mapping[str, Setting] = {}
    # Those of them whose faults depend on a call's shapes and options, and not on its numbers.
    layouts: Collection[str] = ()
    last_rounds: Sequence[LastRound] = ()
    # The modules that hold its own operators, if a hunt in it should see only those.
    operator_modules: Sequence[str] = ()
    # Whether a result can be marked as having no gradient, which is then taken as meant.
    marks_results = False

    @property
    def usual_types(self) -> Sequence[str]:
        """Those that `maker` gives by itself, the type of floats first."""
        return "float64", "int64", "bool"

    @property
    def switches(self) -> dict[str, Any]:
        """Its global options that are not at their defaults, and bear on a derivative."""
        return {}

    def switch(self, switches: Mapping[str, Any]) -> None:
        """Set these, and put the others back."""

    def header(self) -> tuple[set[str], list[str]]:
        """The imports and statements with which a script gets the present `switches`."""
        return set(), []

    def numbers_of(self, array: Any) -> Any:
        """For NumPy. A type that it lacks becomes float32."""
        numbers = np.asarray(array)
        return numbers if numbers.dtype.kind in "biufc" else numbers.astype(np.float32)

    def made_like(self, array: Any, numbers: Any) -> Any:
        return np.array(numbers, array.dtype)

    def copied(self, array: Any) -> Any:
        return array.copy()

    def native(self, array: Any) -> Any:
        """A recorded array as the framework's own."""
        return array

    def marked(self, array: Any) -> Any:
        """As one that wants a gradient."""
        return array

    def when_known(self, arrays: list[Any], take: Callable[[list[Any]], None]) -> None:
        """Hands on plain arrays in place of those under a transform, once they are computed."""
        take(arrays)

    def spelled(self, value: Any, spell: Callable[[Any], str]) -> tuple[str, str] | None:
        """The import and the code for a value of its own that is no plain array."""
        return None

    def remade(self, item: Any) -> tuple[list[str], str]:
        """The statements before, and the code after, a constructor's call that is to give this."""
        return [], ""

    def line_by_line(self) -> AbstractContextManager[object]:
        """A context in which every line of compiled code runs again."""
        return nullcontext()

    def tell_rules(self, tell: Callable[[str], None]) -> None:
        """From now on, name each of its own rules as it starts, and nothing as it ends."""

    def has_weights(self, item: Any) -> bool:
        """Whether it is a layer that keeps weights, and takes their gradient for itself."""
        return False

    def use_one_thread(self) -> None:
        """On small arrays, further threads only spin, and take the cores from other workers."""

    def forget_compiled(self) -> None:
        """Before a compiled function is checked anew."""

    def samples(self) -> Iterator[tuple[str, Samples]]:
        """The framework's own sample calls of each of its operators."""
        return iter(())
