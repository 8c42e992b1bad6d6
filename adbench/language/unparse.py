"""Write a graph of operations back as the text of a computation."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import count

from adbench.language import shapes
from adbench.language.operations import OPERATIONS, OPERATORS
from adbench.language.plan import Plan
from adbench.language.program import Node
from adbench.language.text import POWER, PRODUCT, Text, case_name, commas, literal, operator

_LINE_LENGTH = 60


def distinct(result: Node) -> list[Node]:
    """Each node of a graph once, operands first."""
    done: dict[Node, None] = {}
    stack = [result]
    while stack:
        if waiting := [operand for operand in stack[-1].operands if operand not in done]:
            stack += reversed(waiting)
        else:
            done[stack.pop()] = None
    return list(done)


def unused_names(stem: str, taken: Collection[str]) -> Iterator[str]:
    return (name for n in count(1) if (name := f"{stem}{n}") not in taken)


def to_language(result: Node) -> str:
    """A name in the graph is an input. What is used twice, or is long, gets a line of its own."""
    nodes = distinct(result)
    users = Counter(operand for node in nodes for operand in node.operands)
    names = unused_names("t", {node.options["name"] for node in nodes if node.op == "name"})
    lines, texts = [], dict[Node, Text]()
    for node in nodes:
        text = _written(node, [texts[operand] for operand in node.operands])
        if (
            node.operands
            and node is not result
            and (users[node] > 1 or len(text.code) > _LINE_LENGTH)
        ):
            lines.append(f"{(name := next(names))} = {text}")
            text = Text(name, node.shape)
        texts[node] = text
    return "\n".join([*lines, texts[result].code])


def subscripts(node: Node) -> str:
    """What goes between the square brackets of an `Index`, `Set` or `AddAt`."""

    def one(part: int | slice, length: int) -> str:
        if isinstance(part, int):
            return str(part)
        stop = "" if part.stop in (None, length) else part.stop
        if part.step == 1:
            return f"{part.start or ''}:{stop}"
        return f"{part.start}:{stop}:{part.step}"

    return commas(map(one, shapes.slices(node.options["index"]), node.operands[0].shape))


def with_syntax(operands: Sequence[Text], node: Node) -> Text:
    """The Python text of an operation that is written as an operator or a subscript."""
    first = operands[0]
    match node.op:
        case "WholePow":
            return operator("**", POWER, [first, literal(str(node.options["n"]))], node.shape)
        case "MatMult":
            return Text(f"{first.atom} @ {operands[1].atom}", node.shape, PRODUCT)
        case "Index":
            return Text(f"{first.atom}[{subscripts(node)}]", node.shape)
        case "ScatterSet" | "ScatterAdd":
            method = node.op.removeprefix("Scatter").lower()
            return Text(f"{first.atom}.at[{operands[1]}].{method}({operands[2]})", node.shape)
        case "Set" | "AddAt":
            method = "set" if node.op == "Set" else "add"
            return Text(f"{first.atom}.at[{subscripts(node)}].{method}({operands[1]})", node.shape)
    return operator(*OPERATORS[node.op], operands, node.shape)


def plain_call(plan: Plan) -> str:
    """Python that gets `plan.untransformed()` from a function `f` of the inputs, as nested lists.

    Each `vmap` is a loop here, so that a fault of the framework's own is not in the plain value.
    """
    wrt = [case_name(name) for name in plan.wrt]
    call = f"f({commas(map(case_name, plan.inputs))})"
    for _ in plan.untransformed().layers:
        rows = wrt[0] if len(wrt) == 1 else f"zip({commas(wrt)})"
        call = f"[{call} for {commas(wrt)} in {rows}]"
    return call


def _written(node: Node, operands: list[Text]) -> Text:
    if node.op == "name":
        return Text(node.options["name"], node.shape)
    if node.op == "number":
        return literal(repr(node.options["value"]))
    entry = OPERATIONS[node.op]
    if entry.syntax:
        return with_syntax(operands, node)
    arguments = [f"[{commas(operands)}]"] if entry.operands == "*" else list(map(str, operands))
    usual = dict(entry.options)
    if usual.get("axis", 0) is None and ("keepdims" in usual or node.op.startswith("cum")):
        # `axis=None` was normalised to every axis in a reduction, and to 0 in a flat cumsum.
        is_flat_scan = type(node.options["axis"]) is int and node.rank < node.operands[0].rank
        usual["axis"] = 0 if is_flat_scan else tuple(range(node.operands[0].rank))
    if node.op == "transpose":
        usual["axes"] = tuple(range(node.rank))[::-1]
    options = [
        f"{key}={value!r}"
        for key, value in node.options.items()
        if key in list(usual)[entry.leading :] and value not in (usual[key], entry.options[key])
    ]
    arguments[:0] = [repr(node.options[key]) for key in list(usual)[: entry.leading]]
    return Text(f"{node.op}({commas(arguments + options)})", node.shape)
