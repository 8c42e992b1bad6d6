"""JAX's dialect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import jax
import jax.numpy as jnp

from . import settings
from .plain import Dialect, LastRound

_SPREAD = """\
def spread(x, *axes):
    mesh = jax.sharding.Mesh(jax.devices()[:2], ("devices",))
    return jax.device_put(x, jax.sharding.NamedSharding(mesh, jax.sharding.PartitionSpec(*axes)))"""
# With their defaults. JAX's own tests, and those of many libraries, forbid rank promotion.
_SWITCHES = {"jax_enable_x64": False, "jax_numpy_rank_promotion": "allow"}
_TWO_DEVICES = {"XLA_FLAGS": "--xla_force_host_platform_device_count=2"}


def _sharded(data: Mapping[str, Any], floats: Sequence[str]) -> settings.Form | None:
    def spread(name: str) -> str:
        even = [n for n, size in enumerate(getattr(data[name], "shape", ())) if size % 2 == 0]
        return f"spread({name}, {'None, ' * even[0]}'devices')" if even and name in floats else name

    given = [*map(spread, data)]
    return settings.Form(f"call({', '.join(given)})", [_SPREAD]) if given != [*data] else None


class JaxDialect(Dialect):
    array_type = jax.Array
    namespace, statement, maker = "jax.numpy", "import jax.numpy as jnp", "jnp.array"
    wide_switches = {"jax_enable_x64": True}
    usual_names = {
        "jax": "jax",
        "jnp": "jax.numpy",
        "lax": "jax.lax",
        "jr": "jax.random",
        "np": "numpy",
    }
    layouts = settings.partly_mapped("jax.vmap", "jax.numpy.stack")
    settings = {
        "under vmap": settings.mapped("jax.vmap", "jax.numpy.stack"),
        **layouts,
        "with one array given twice": settings.twice,
        "among unit vectors": settings.ON_THE_SPHERE,
        "sharded": _sharded,
    }
    # Until then a call is screened compiled, since one compilation costs less than many.
    last_rounds = (
        LastRound("sharded", "sharded", variables=_TWO_DEVICES),
        LastRound("uncompiled", "", ["uncompiled"]),
    )

    @property
    def usual_types(self) -> Sequence[str]:
        return super().usual_types if jax.config.jax_enable_x64 else ("float32", "int32", "bool")

    @property
    def switches(self) -> dict[str, Any]:
        now = {name: getattr(jax.config, name) for name in _SWITCHES}
        return {name: value for name, value in now.items() if value != _SWITCHES[name]}

    def switch(self, switches: Mapping[str, Any]) -> None:
        for name, value in {**_SWITCHES, **switches}.items():
            jax.config.update(name, value)

    def header(self) -> tuple[set[str], list[str]]:
        lines = [f'jax.config.update("{name}", {x!r})' for name, x in self.switches.items()]
        return ({"import jax"}, lines) if lines else super().header()

    def made_like(self, array: Any, numbers: Any) -> Any:
        return jnp.array(numbers, array.dtype)

    def copied(self, array: Any) -> Any:
        return array

    def native(self, array: Any) -> Any:
        return jnp.asarray(array)

    def when_known(self, arrays: list[Any], take: Callable[[list[Any]], None]) -> None:
        traced = [n for n, x in enumerate(arrays) if isinstance(x, jax.core.Tracer)]

        def fill(*known: Any) -> None:
            found = dict(zip(traced, known))
            take([found.get(n, x) for n, x in enumerate(arrays)])

        if traced:
            jax.debug.callback(fill, *(arrays[n] for n in traced))
        else:
            take(arrays)

    def spelled(self, value: Any, spell: Callable[[Any], str]) -> tuple[str, str] | None:
        if isinstance(value, jax.Array) and str(value.dtype).startswith("key"):
            return "import jax", f"jax.random.wrap_key_data({spell(jax.random.key_data(value))})"
        return None

    @contextmanager
    def line_by_line(self) -> Iterator[None]:
        jax.clear_caches()
        yield
        jax.effects_barrier()
        # Or an index that an excerpt's shrunken data lacks would be clamped, and would mislead.
        with suppress(AttributeError):
            jax.config.update("jax_check_static_indices", True)


DIALECT = JaxDialect()
