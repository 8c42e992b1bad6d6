"""Write a graph of operations back as the text of a computation."""

from collections import Counter
from collections.abc import Collection, Iterator
from itertools import count

from adbench.once.functions import FUNCTIONS
from adbench.once.program import Node
from adbench.once.text import ATOM, SIGN, Text, commas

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


def _written(node: Node, operands: list[Text]) -> Text:
    if node.op == "name":
        return Text(node.options["name"], node.shape)
    if node.op == "number":
        code = repr(node.options["value"])
        return Text(code, (), SIGN if code.startswith("-") else ATOM)
    entry = FUNCTIONS[node.op]
    if node.op == "Invert":
        return Text(f"~{operands[0].atom}", node.shape, SIGN)
    if entry.syntax:
        # Operators and subscripts are written as JAX has them.
        written = entry.jax(operands, node)
        return written if isinstance(written, Text) else Text(str(written), node.shape)
    arguments = [f"[{commas(operands)}]"] if entry.operands == "*" else list(map(str, operands))
    usual = dict(entry.options)
    if usual.get("axis", 0) is None:
        # What no axis was read as: every axis in a reduction, and the flat array in a scan.
        is_flat_scan = type(node.options["axis"]) is int and node.rank < node.operands[0].rank
        usual["axis"] = 0 if is_flat_scan else tuple(range(node.operands[0].rank))
    options = [
        f"{key}={value!r}"
        for key, value in node.options.items()
        if key in usual and value not in (usual[key], entry.options[key])
    ]
    return Text(f"{node.op}({commas(arguments + options)})", node.shape)
