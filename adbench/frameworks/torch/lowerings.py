"""The PyTorch code for each operation of the written-once language."""

from collections.abc import Sequence

from adbench.frameworks.lowering import Lowering, template
from adbench.frameworks.python.lowerings import SYNTAX, call
from adbench.frameworks.python.program import mirror_lower
from adbench.frameworks.torch.functions import FUNCTIONS
from adbench.language.program import Node
from adbench.language.text import Text, commas, tuple_of

HELPERS = {
    "mirror_lower": mirror_lower("torch"),
    "softplus": '''\
def softplus(x):
    """By default PyTorch's is exactly x above 20. This one is so only where exp overflows."""
    return torch.nn.functional.softplus(x, threshold=700 if x.dtype == torch.float64 else 85)''',
    "scan": """\
def scan(step, carry, xs, length):
    rows = []
    for n in range(length):
        carry, ys = step(*map(torch.as_tensor, carry), *(x[n] for x in xs))
        rows.append([torch.as_tensor(y) for y in ys])
    return (*map(torch.as_tensor, carry), *map(torch.stack, zip(*rows)))""",
    "branch": """\
def branch(condition, if_true, if_false, *operands):
    return [torch.as_tensor(x) for x in (if_true if condition else if_false)(*operands)]""",
    "bounded_while": """\
def bounded_while(test, step, state, max_steps):
    for _ in range(max_steps):
        if not test(*state)[0]:
            break
        state = [torch.as_tensor(x) for x in step(*state)]
    return state""",
}

_AS_IN_NUMPY = """exp expm1 log log1p log2 log10 sqrt square sin cos tan arcsin arccos arctan sinh
cosh tanh arcsinh arccosh arctanh sinc arctan2 hypot logaddexp i0 abs sign maximum minimum clip
where trace sigmoid relu digamma"""


def _as_tensors(lowering: Lowering, *, takes_numbers: bool) -> Lowering:
    """PyTorch's functions refuse a Python number. Its operators take one beside a tensor."""

    def lower(operands: Sequence[Text], node: Node) -> str | Text | None:
        is_number = [operand.op == "number" for operand in node.operands]
        if not takes_numbers or all(is_number):
            pairs = zip(operands, is_number, strict=True)
            operands = [Text(f"torch.tensor({x})") if number else x for x, number in pairs]
        return lowering(operands, node)

    return lower


def _reduction(function: str) -> Lowering:
    def lower(operands: Sequence[Text], node: Node) -> str:
        axes = node.options["axis"]
        named = [f"dim={axes[0] if len(axes) == 1 else axes}"]
        named += [f"correction={node.options['ddof']}"] if "ddof" in node.options else []
        named += ["keepdim=True"] if node.options["keepdims"] else []
        return f"{function}({commas([operands[0], *named])})"

    return lower


def _product(operands: Sequence[Text], node: Node) -> str:
    """`torch.prod` takes one axis or all of them."""
    code, axes, keeps = operands[0].code, node.options["axis"], node.options["keepdims"]
    if not node.rank:
        return f"torch.prod({code})"
    for axis in sorted(axes, reverse=True):
        code = f"torch.prod({code}, dim={axis}{', keepdim=True' if keeps else ''})"
    return code


def _along_axis(function: str, attribute: str = "") -> Lowering:
    def lower(operands: Sequence[Text], node: Node) -> str:
        (array,) = operands
        code = array.code if array.rank == node.rank else f"torch.flatten({array})"
        return f"{function}({code}, dim={node.options['axis']}){attribute}"

    return lower


def _joining(function: str) -> Lowering:
    return lambda operands, node: f"{function}([{commas(operands)}], dim={node.options['axis']})"


def _index(operands: Sequence[Text], node: Node) -> str | Text | None:
    """A tensor has no negative steps, so such an axis is read forwards and then flipped."""
    index = node.options["index"]
    kept = [part for part in index if isinstance(part, range)]
    flipped = tuple(axis for axis, part in enumerate(kept) if part.step < 0)
    forwards = tuple(p[::-1] if isinstance(p, range) and p.step < 0 else p for p in index)
    read = SYNTAX["Index"](operands, Node(node.op, node.shape, node.operands, {"index": forwards}))
    return f"torch.flip({read}, {flipped})" if flipped else read


def _update(operands: Sequence[Text], node: Node) -> str:
    """Not in place: vmap refuses to write mapped values into a tensor that is not mapped."""
    index = node.options["index"]
    later_axes = sum(isinstance(part, range) for part in index)
    places = []
    for part in index:
        if isinstance(part, int):
            places.append(f"torch.tensor([{part}])")
            continue
        later_axes -= 1
        column = f"[:{', None' * later_axes}]" if later_axes else ""
        places.append(f"torch.arange({part.start}, {part.stop}, {part.step}){column}")
    adds = ", accumulate=True" if node.op == "AddAt" else ""
    return f"torch.index_put({operands[0]}, {tuple_of(places)}, {operands[1]}{adds})"


_FUNCTIONS: dict[str, Lowering] = {
    **FUNCTIONS,
    "Invert": call("torch.logical_not"),
    "Index": _index,
    "Set": _update,
    "AddAt": _update,
    **{name: call(f"torch.{name}") for name in _AS_IN_NUMPY.split()},
    "softplus": call("softplus"),
    "stop_gradient": lambda x, _: f"{x[0].atom}.detach()",
    "ldexp": lambda x, node: f"torch.ldexp({x[0]}, torch.tensor({node.options['n']}))",
    **{name: _reduction(f"torch.{name}") for name in ("sum", "mean", "var", "std", "logsumexp")},
    "prod": _product,
    "max": _reduction("torch.amax"),
    "min": _reduction("torch.amin"),
    "norm": _reduction("torch.linalg.vector_norm"),
    **{n: _along_axis(f"torch.{n}") for n in ("cumsum", "cumprod", "softmax", "log_softmax")},
    "sort": _along_axis("torch.sort", ".values"),
    "zeros": lambda _, node: f"torch.zeros({node.shape})",
    "ones": lambda _, node: f"torch.ones({node.shape})",
    "eye": lambda _, node: f"torch.eye({node.shape[0]})",
    "reshape": lambda x, node: f"torch.reshape({x[0]}, {node.shape})",
    "transpose": lambda x, node: f"torch.permute({x[0]}, {node.options['axes']})",
    "concatenate": _joining("torch.cat"),
    "stack": _joining("torch.stack"),
    "dot": call("torch.matmul"),
    **{name: call(f"torch.linalg.{name}") for name in ("det", "inv", "solve", "svdvals")},
    "cholesky": template("torch.linalg.cholesky(mirror_lower({}))"),
    "eigvalsh": template("torch.linalg.eigvalsh(mirror_lower({}))"),
    # Below the diagonal, the derivative of R has rounding errors where the reference has none.
    "qr_r": template("torch.linalg.qr({}).R.triu()"),
}

LOWERINGS: dict[str, Lowering] = {
    **{name: _as_tensors(lowering, takes_numbers=True) for name, lowering in SYNTAX.items()},
    **{name: _as_tensors(lowering, takes_numbers=False) for name, lowering in _FUNCTIONS.items()},
}
