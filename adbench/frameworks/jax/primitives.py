"""Code that makes a reusable JAX program give the names of its primitives, and not its value."""

LISTING = """

def primitives_in(jaxpr):
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        inner = {n for part in jaxprs_in(equation.params.values()) for n in primitives_in(part)}
        if name.startswith("custom_") and "solve" not in name:
            # It has a rule of its own, so the rules of what is inside it are not applied.
            yield "custom(" + ",".join(sorted(inner)) + ")"
        elif "jit" in name or name == "closed_call":
            yield from inner
        elif name not in ("broadcast_in_dim", "convert_element_type", "copy"):
            yield name + "[]" * any(x.aval.shape for x in equation.invars)
            yield from inner


def jaxprs_in(values):
    for value in values:
        if isinstance(value, tuple):
            yield from jaxprs_in(value)
        elif hasattr(value, "eqns"):
            yield value


def transformed(*inputs, function=transformed):
    return list(" ".join(set(primitives_in(jax.make_jaxpr(function)(*inputs)))).encode())
"""
