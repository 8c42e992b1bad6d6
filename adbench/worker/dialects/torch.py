"""PyTorch's dialect."""

from __future__ import annotations

import importlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import torch

from ...checker.torch import graph
from ...checker.torch.widening import uncompiled
from . import settings
from .plain import Dialect, LastRound, Samples

_MOST_SAMPLES = 12


def _compiled(backend: str) -> settings.Setting:
    return settings.around("compiled({})", f'compiled = torch.compile(call, backend="{backend}")')


class TorchDialect(Dialect):
    array_type = torch.Tensor
    namespace, statement, maker = "torch", "import torch", "torch.tensor"
    cast = ".to(torch.{})"
    usual_names = {"torch": "torch", "nn": "torch.nn", "F": "torch.nn.functional", "np": "numpy"}
    layouts = {
        **settings.partly_mapped("torch.vmap", "torch.stack"),
        "with strided inputs": settings.each("torch.stack([{0}, {0}], -1)[..., 0]", 1),
        "with transposed inputs": settings.each("{}.mT.contiguous().mT", 2),
        "with channels last": settings.each("{}.movedim(1, -1).contiguous().movedim(-1, 1)", 4),
        "with broadcast inputs": settings.each("{0}[:1].expand_as({0})", 1, ties=True),
        "with a broadcast cotangent": settings.around("call({}).sum()"),
        "with a strided cotangent": settings.around("torch.stack([y := call({}), y.flip(-1)], -1)"),
    }
    settings = {
        "under vmap": settings.mapped("torch.vmap", "torch.stack"),
        "with one tensor given twice": settings.twice,
        "among unit vectors": settings.ON_THE_SPHERE,
        **layouts,
        "compiled": _compiled("aot_eager"),
        "compiled by Inductor": _compiled("inductor"),
    }
    last_rounds = (
        LastRound("compiled", "compiled", limit_s=30),
        LastRound("Inductor", "compiled by Inductor", limit_s=90),
    )
    operator_modules = [
        f"torch{x}" for x in ("", ".fft", ".linalg", ".nn", ".nn.functional", ".special")
    ]
    marks_results = True

    @property
    def usual_types(self) -> Sequence[str]:
        return "float32", "int64", "bool"

    def numbers_of(self, array: Any) -> Any:
        dense = array.detach().resolve_conj().to_dense()
        is_odd = "bfloat" in str(dense.dtype) or "float8" in str(dense.dtype)
        return (dense.float() if is_odd else dense).numpy(force=True)

    def made_like(self, array: Any, numbers: Any) -> Any:
        return torch.tensor(np.array(numbers)).to(array.dtype)

    def copied(self, array: Any) -> Any:
        return array.detach().clone()

    def marked(self, array: Any) -> Any:
        return array.requires_grad_()

    def when_known(self, arrays: list[Any], take: Callable[[list[Any]], None]) -> None:
        with torch._C._DisableFuncTorch():
            take([*map(_unwrapped, arrays)])

    def spelled(self, value: Any, spell: Callable[[Any], str]) -> tuple[str, str] | None:
        if torch.is_tensor(value) and value.layout is torch.sparse_coo:
            return "import torch", f"{spell(value.to_dense())}.to_sparse()"
        if isinstance(value, torch.device) and value.type == "cpu":
            return "import torch", "'cpu'"
        is_named = isinstance(value, (torch.dtype, torch.layout, torch.memory_format))
        return ("import torch", str(value)) if is_named else None

    def remade(self, item: Any) -> tuple[list[str], str]:
        if not isinstance(item, torch.nn.Module):
            return [], ""
        types = {getattr(x, "dtype", None) for x in item.state_dict().values()}
        suffix = ".double()" * (torch.float64 in types) + ".eval()" * (not item.training)
        return ["torch.manual_seed(0)"] if types else [], suffix

    def tell_rules(self, tell: Callable[[str], None]) -> None:
        backward = torch.Tensor.backward

        def told(result: Any, *given: Any, **named: Any) -> Any:
            for node in graph.nodes(result):
                is_custom = isinstance(node, torch.autograd.function.BackwardCFunction)
                if not (is_custom or hasattr(node, "variable")):
                    name = graph.operation_of(node)
                    node.register_prehook(lambda _, name=name: tell(name))
                    node.register_hook(lambda *_: tell(""))
            return backward(result, *given, **named)

        torch.Tensor.backward = told

    def has_weights(self, item: Any) -> bool:
        is_layer = (
            isinstance(item, torch.nn.Module) and type(item).forward is not torch.nn.Module.forward
        )
        return is_layer and any(True for _ in item.parameters())

    def use_one_thread(self) -> None:
        torch.set_num_threads(1)

    def line_by_line(self) -> AbstractContextManager[object]:
        importlib.import_module("torch._dynamo")
        context: AbstractContextManager[object] = uncompiled()
        return context

    def forget_compiled(self) -> None:
        torch.compiler.reset()

    def samples(self) -> Iterator[tuple[str, Samples]]:
        table = importlib.import_module("torch.testing._internal.common_methods_invocations").op_db
        for operator in (x for x in table if x.supports_autograd):
            yield f"{operator.name} {operator.variant_test_name}".strip(), partial(_calls, operator)


def _unwrapped(array: Any) -> Any:
    """From under `torch.func`'s transforms. Of a batch, it is the first member."""
    wrappers = torch._C._functorch
    while torch.is_tensor(array) and wrappers.is_functorch_wrapped_tensor(array):
        axis = wrappers.maybe_get_bdim(array) if wrappers.is_batchedtensor(array) else None
        array = wrappers.get_unwrapped(array)
        array = array if axis is None else array.select(axis, 0)
    return array


def _calls(operator: Any) -> Iterator[tuple[str, Any, Sequence[Any], Mapping[str, Any]]]:
    own, function = operator.name, None
    is_method = own.startswith("__") or ("." not in own and not hasattr(torch, own))
    with suppress(AttributeError):
        function = attrgetter(own)(torch.Tensor if is_method else torch)
    if not callable(function) or re.search(r"(^|\.)_[a-z]", own):
        return
    # A factorisation may choose other signs in another type, and could then not be widened.
    real = torch.float64 if "linalg" in own else torch.float32
    for dtype, most in (real, _MOST_SAMPLES), (torch.complex64, _MOST_SAMPLES // 4):
        if dtype in operator.supported_backward_dtypes("cpu"):
            every = list(operator.sample_inputs("cpu", dtype, requires_grad=True))
            found = [
                x for x in every if not torch.is_tensor(x.input) or x.input.numel() > 1
            ] or every
            for sample in found[:: -(-len(found) // most) or 1]:
                name = f"torch.{'Tensor.' * is_method}{own}"
                yield name, function, (sample.input, *sample.args), sample.kwargs


DIALECT = TorchDialect()
