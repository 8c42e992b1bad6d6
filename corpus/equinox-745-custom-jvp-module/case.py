"""The derivative in x of module(x) * y at (2, 3), through a custom JVP rule."""

from __future__ import annotations

from functools import partial

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array


class ScaledSine(eqx.Module):
    p: Array

    def __call__(self, x: Array) -> Array:
        return self.p * jnp.sin(x)


def with_filter_custom_jvp(rule: str, by_keyword: bool) -> Array:
    def tangent(module: ScaledSine, x: Array, y: Array, dx: Array, dy: Array | None) -> Array:
        slope = module.p * jnp.cos(x) * y
        if rule == "uses_none":
            return slope * dx + module(x) * dy
        if rule == "nonlinear":
            return slope * dx**2
        return slope * dx + (0.0 if dy is None else module(x) * dy)

    @eqx.filter_custom_jvp
    def product(x: Array, y: Array, module: ScaledSine) -> Array:
        return module(x) * y

    @product.def_jvp
    def product_jvp(primals: tuple, tangents: tuple, module: ScaledSine | None = None) -> tuple:
        x, y = primals[:2]
        module = module if by_keyword else primals[2]
        return module(x) * y, tangent(module, x, y, *tangents[:2])

    module, y = ScaledSine(jnp.array(1.0)), jnp.array(3.0)
    if by_keyword:
        return eqx.filter_grad(lambda x: product(x, y, module=module))(jnp.array(2.0))
    return eqx.filter_grad(lambda x: product(x, y, module))(jnp.array(2.0))


def with_nondiff_argnums() -> Array:
    @partial(jax.custom_jvp, nondiff_argnums=(0,))
    def product(module: ScaledSine, x: Array, y: Array) -> Array:
        return module(x) * y

    @product.defjvp
    def product_jvp(module: ScaledSine, primals: tuple, tangents: tuple) -> tuple:
        (x, y), (dx, dy) = primals, tangents
        return module(x) * y, module.p * jnp.cos(x) * y * dx + module(x) * dy

    def scanned(x: Array, y: Array, module: ScaledSine) -> Array:
        def step(carry: Array, _: None) -> tuple:
            return product(module, carry, y), None

        return jax.lax.scan(step, x, None, length=1)[0]

    with jax.checking_leaks():
        return jax.jit(jax.grad(scanned))(2.0, 3.0, ScaledSine(jnp.array(1.0)))


def run(rule: str = "linear", by_keyword: bool = True, nondiff_argnums: bool = False) -> Array:
    return with_nondiff_argnums() if nondiff_argnums else with_filter_custom_jvp(rule, by_keyword)
