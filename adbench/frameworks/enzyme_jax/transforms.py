"""The transforms, as functions for a generated program to include.

Each takes and returns a function of two lists, the inputs that vary and the others, whose result
is a list of arrays. Enzyme takes a derivative only if `enzyme_jax_ir` is inside the JAX transform,
and `jax.jit` outside it. Enzyme-JAX has no batching rule, so Jacobians and `vmap` are loops.
"""

import re

_TRANSFORMS = {
    "push_forward": '''\
def push_forward(function):
    """Enzyme's forward mode."""
    wrapped = enzyme_jax_ir()(function)

    @jax.jit
    def push(varying, fixed, tangents):
        return jax.jvp(lambda varying: wrapped(varying, fixed), (varying,), (tangents,))[1]

    return push''',
    "pull_back": '''\
def pull_back(function):
    """Enzyme's reverse mode."""
    wrapped = enzyme_jax_ir()(function)

    @jax.jit
    def pull(varying, fixed, cotangents):
        return jax.vjp(lambda varying: wrapped(varying, fixed), varying)[1](cotangents)[0]

    return pull''',
    "jvp": """\
def jvp(function, tangents):
    push = push_forward(function)
    return lambda varying, fixed: push(varying, fixed, tangents)""",
    "vjp": """\
def vjp(function, cotangents):
    pull = pull_back(function)
    return lambda varying, fixed: pull(varying, fixed, cotangents)""",
    "grad": """\
def grad(function):
    pull = pull_back(function)
    return lambda varying, fixed: pull(varying, fixed, [np.ones((), varying[0].dtype)])""",
    "units": '''\
def units(shapes, which, dtype):
    """Lists of arrays of these shapes. Each has a single 1, in the array numbered `which`."""
    for place in np.ndindex(shapes[which]):
        arrays = [np.zeros(shape, dtype) for shape in shapes]
        arrays[which][place] = 1
        yield arrays''',
    "jacfwd": """\
def jacfwd(function):
    push = push_forward(function)

    def jacobian(varying, fixed):
        shapes, by_input = [x.shape for x in varying], []
        for n, x in enumerate(varying):
            columns = zip(*(push(varying, fixed, unit) for unit in units(shapes, n, x.dtype)))
            by_input.append([jnp.stack(c, -1).reshape(c[0].shape + x.shape) for c in columns])
        return [block for by_part in zip(*by_input) for block in by_part]

    return jacobian""",
    "jacrev": """\
def jacrev(function, shapes):
    pull = pull_back(function)

    def jacobian(varying, fixed):
        blocks = []
        for n, shape in enumerate(shapes):
            rows = zip(*(pull(varying, fixed, unit) for unit in units(shapes, n, varying[0].dtype)))
            blocks += [jnp.stack(r).reshape(shape + r[0].shape) for r in rows]
        return blocks

    return jacobian""",
    "vmap": """\
def vmap(function):
    def mapped(varying, fixed):
        each = [function([x[n] for x in varying], fixed) for n in range(len(varying[0]))]
        return [jnp.stack(part) for part in zip(*each)]

    return mapped""",
}


def transforms_used_by(code: str) -> list[str]:
    """The definitions that the code calls, and those that they call."""
    used: list[str] = []
    for name, definition in reversed(_TRANSFORMS.items()):
        if re.search(rf"(?<![\w.]){name}\(", "\n".join([code, *used])):
            used.insert(0, definition)
    return used
