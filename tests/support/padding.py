"""Hide a failure among code that works. A benchmark uses this too."""

import ast
import random

PYTHON = """
class Meter{n}:
    def __init__(self):
        self.values = []

    def add(self, value):
        self.values.append(float(value))

def loss{n}(weights, batch):
    # One layer, and a penalty on its weights.
    hidden = jnp.{function}(batch @ weights)
    return jnp.mean(hidden**2) + {rate} * jnp.sum(weights**2)

batch{n} = np.linspace(0, {n} + 1, 12, dtype="float32").reshape(4, 3)
weights{n} = np.full((3, 2), {rate}, dtype="float32")
meter{n} = Meter{n}()
for step in range(2):
    value{n}, slope{n} = jax.value_and_grad(loss{n})(weights{n}, batch{n})
    weights{n} = weights{n} - {rate} * slope{n}
    meter{n}.add(value{n})
assert np.isfinite(meter{n}.values).all()
print("model {n}", meter{n}.values)
"""

JULIA = """
struct Meter{n}
    values::Vector{{Float64}}
end

function loss{n}(weights, batch)
    # One layer, and a penalty on its weights.
    hidden = {function}.(batch * weights)
    return sum(abs2, hidden) + {rate} * sum(weights)
end

batch{n} = reshape(collect(1.0:12.0), 4, 3)
meter{n} = Meter{n}([])
for step in 1:2
    push!(meter{n}.values, loss{n}(fill({rate} * step, 3), batch{n}))
end
println("model {n} ", meter{n}.values)
"""


def lines_of(text):
    return sum(1 for line in text.splitlines() if line.strip())


def pad(parts, filler, lines=150, seed=0):
    """`parts` keep their order, among at least `lines` lines of models that train."""
    chance, padding = random.Random(seed), []
    while lines_of("".join(padding)) < lines:
        function, rate = chance.choice(["sin", "tanh", "cos"]), chance.choice([0.1, 0.01])
        padding.append(filler.format(n=len(padding), function=function, rate=rate))
    places = sorted(chance.randrange(len(padding)) for _ in parts)
    return "".join(
        "".join(f"\n{part}\n" for part, place in zip(parts, places, strict=True) if place == n)
        + pad
        for n, pad in enumerate(padding)
    )


def pad_python(script, **options):
    body = [s for s in ast.parse(script).body if getattr(s, "module", "") != "__future__"]
    imports = [s for s in body if isinstance(s, ast.Import | ast.ImportFrom)]
    head = ["import jax", "import jax.numpy as jnp", "import numpy as np"]
    head = dict.fromkeys([*head, *map(ast.unparse, imports)])
    rest = [ast.unparse(statement) for statement in body if statement not in imports]
    return "\n".join(head) + "\n" + pad(rest, PYTHON, **options)


# The slope of expm1 at -40 is lost, and a saturated tanh has a flaw of its own that is too small
# to matter. There are 40 operations.
COMPUTATION = '''
title = "A wrong derivative among forty operations"

[computation]
function = """
h = x * w + 0.5
for i in range(3):
    h = h + 0.1 * sin(h) * cos(w)
gate = exp(-h * h) / (1 + w**2)
far = -40 - 0.01 * sqrt(1 + gate**2)
tail = expm1(far) * log(2 + w * w)
flat = tanh(60 + x)
sum(tail * 3 + flat - arctan(w))
"""
transform = ["jit", "grad"]
inputs.x = [0.3, -0.7, 1.1, 0.2]
inputs.w = { shape = [4], seed = 3 }
'''
