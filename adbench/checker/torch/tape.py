"""See each operation that PyTorch runs, with its line, its module and its backward node."""

from __future__ import annotations

import bisect
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType
from typing import Any, NamedTuple

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from ..frames import frames_of, running
from ..places import Place, located
from .graph import operation_of


class Entry(NamedTuple):
    """An operation of the forward pass, and the sequence number of the newest node by then."""

    number: int
    place: Place
    inputs: list[Any]


class Tape(TorchDispatchMode):  # type: ignore[misc]
    """`modules` are by the names that their submodules' names should start with."""

    def __init__(self, modules: Mapping[str, Any]) -> None:
        super().__init__()
        self._names: dict[int, str] = {}
        for name, module in modules.items():
            self._name_all(name, module)
        self._entries: list[Entry] = []
        self._numbers: list[int] = []
        self._rules: dict[int, Entry] = {}
        # By the number of an operation in a custom function's backward: that function.
        self._served: dict[int, Place] = {}
        self.first_number = torch.autograd._get_sequence_nr()

    def run(self, function: Any, given: Any, named: Mapping[str, Any]) -> Any:
        """Carry an operation out. A search may look at it here."""
        return function(*given, **named)

    def note(self, entry: Entry) -> None:
        """Before an operation or a custom function that may be given a backward node."""

    @contextmanager
    def active(self) -> Iterator[None]:
        """A mode does not see a custom function as a whole, so its `apply` is replaced."""
        base = torch.autograd.function._SingleLevelFunction

        def apply(kind: Any, *given: Any, **named: Any) -> Any:
            entry = Entry(torch.autograd._get_sequence_nr(), self.here(kind.__name__), [*given])
            if torch.is_grad_enabled():
                self._rules[entry.number] = entry
                self.note(entry)
            return super(base, kind).apply(*given, **named)

        base.apply = classmethod(apply)
        try:
            with self:
                yield
        finally:
            del base.apply

    def __torch_dispatch__(self, function: Any, _: Any, given: Any = (), named: Any = None) -> Any:
        inputs = tree_leaves([given, named])
        if torch.is_grad_enabled() and any(getattr(x, "requires_grad", False) for x in inputs):
            number = torch.autograd._get_sequence_nr() - 1
            # Saving a tensor for the backward pass detaches it, which is not the user's doing.
            if name_of(function) != "detach" and self._numbers[-1:] != [number]:
                place = self.here(name_of(function))
                # In a second derivative, the backward pass has nodes of its own.
                if (node := torch._C._current_autograd_node()) is not None:
                    served = self.entry_of(node).place
                    place = place if place.line else replace(served, within=served.operation)
                    if self.is_custom(node):
                        self._served[number] = served
                self._numbers.append(number)
                self._entries.append(Entry(number, place, inputs))
                self.note(self._entries[-1])
        return self.run(function, given, named or {})

    def here(self, operation: str) -> Place:
        """The place of what is running now."""
        frames = list(running())
        return located(operation, frames_of(frames), self._module_in(frames))

    def is_custom(self, node: Any) -> bool:
        return node._sequence_nr() in self._rules

    def rule_around(self, node: Any) -> Place | None:
        """The custom function whose backward made this node."""
        return self._served.get(self.entry_of(node).number)

    def entry_of(self, node: Any) -> Entry:
        """The operation that a backward node differentiates."""
        number = node._sequence_nr()
        if number in self._rules:
            return self._rules[number]
        name, position = operation_of(node), bisect.bisect_left(self._numbers, number)
        if number < self.first_number or position == len(self._entries):
            return Entry(number, Place(name), [])
        entry = self._entries[position]
        return entry._replace(place=replace(entry.place, operation=name, is_frameworks=True))

    def _module_in(self, frames: list[FrameType]) -> str:
        calls = (x for x in reversed(frames) if x.f_code.co_name == "_call_impl")
        name = ""
        for module in (call.f_locals["self"] for call in calls):
            if id(module) not in self._names:
                self._name_all(type(module).__name__, module)
            name = self._names[id(module)]
        return name

    def _name_all(self, name: str, module: Any) -> None:
        for path, inner in module.named_modules(prefix=name):
            kind = type(inner).__name__
            self._names.setdefault(id(inner), path if path == kind else f"{path} ({kind})")


def name_of(function: Any) -> str:
    return str(function.overloadpacket.__name__).strip("_")


def written_by(function: Any, given: Any, named: Mapping[str, Any]) -> list[Any]:
    """The tensors that an operation writes into."""
    arguments = function._schema.arguments
    values = {**dict(zip((x.name for x in arguments), given)), **named}
    targets = [values.get(x.name) for x in arguments if x.alias_info and x.alias_info.is_write]
    return [x for x in tree_leaves(targets) if torch.is_tensor(x)]


def storage_of(item: Any) -> Any:
    """Plain numbers share one key, which serves the last that `item()` gave."""
    if not torch.is_tensor(item):
        return None
    return (item if item.layout is torch.strided else item._values()).untyped_storage().data_ptr()
