"""Smaller versions of a Python or Julia script, largest edits first."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from tree_sitter import Node

from adbench.syntax import parse_tree, text_of
from adbench.triage.reduce import dataflow
from adbench.triage.reduce.dataflow import walk
from adbench.triage.reduce.search import Pass, Proposal

# Expressions that can be replaced by one of their own operands.
_COMPOUND = re.compile(
    r"(broadcast_)?call(_expression)?|(binary|unary|boolean)_(operator|expression)|subscript"
    r"|(index|parenthesized|conditional|ternary)_expression"
)
_LISTS = {"argument_list", "list", "tuple", "vector_expression", "tuple_expression", "dictionary"}

Edit = tuple[int, int, str]
# Marks what is deleted, so that a line with nothing else on it can go too.
_GONE = "\0"
# Longer expressions read better on a line of their own.
_SHORT = 24


def size(text: str) -> tuple[int, int]:
    return sum(1 for line in text.split("\n") if line.strip()), len(text)


@dataclass(frozen=True)
class Scripts:
    suffix: str
    # The line that fails, if it is an assertion. It is never edited.
    assertion: str = ""
    # Nothing but the assertion says what is right, so all that it depends on must stay.
    cautious: bool = False

    def passes(self) -> list[Pass[str]]:
        if self.cautious:
            return [self._slices, self._tidy]
        bold = [self._deletions, self._hoists, self._operands, self._inlines]
        return [self._slices, self._tidy, *bold]

    def _blocks(self, root: Node) -> Iterator[list[Node]]:
        return filter(None, (dataflow.statements(node, self.suffix) for node in walk(root)))

    def _slices(self, text: str) -> Iterator[Proposal[str]]:
        """Keep one statement and those that it depends on, and drop the rest of its block."""
        root = parse_tree(text, self.suffix)
        for block in self._blocks(root):
            holds = [bool(self.assertion) and self.assertion in text_of(s) for s in block]
            is_top = block[0].parent == root
            if not (is_top or (any(holds) and _runs_once(block[0]))):
                continue
            uses = dataflow.uses(block, root)
            read = {name for use in uses for name in use.reads - use.binds}
            # A statement whose result nothing uses is there for its own sake.
            ends = [n for n, use in enumerate(uses) if use.binds.isdisjoint(read)][::-1]
            ends.sort(key=lambda n: (not holds[n], bool(uses[n].binds)))
            for end in ends if is_top else filter(holds.__getitem__, range(len(block))):
                kept = _needed(end, uses)
                dropped = [statement for n, statement in enumerate(block) if n not in kept]
                yield from self._without(text, dropped, block, ("slice", text_of(block[end])))

    def _deletions(self, text: str) -> Iterator[Proposal[str]]:
        """Delete runs of statements, along with whatever they would leave undefined."""
        root = parse_tree(text, self.suffix)
        variables = dataflow.variables(root)
        for block in self._blocks(root):
            uses, length = dataflow.uses(block, root), len(block)
            is_top = block[0].parent == root
            # Parameters, and whatever else has a value before the block begins.
            earlier = (n for n in variables if n.start_byte < block[0].start_byte)
            given = set(map(text_of, earlier))
            while length:
                for start in range(0, len(block), length)[::-1]:
                    chosen = set(range(start, min(start + length, len(block))))
                    doomed = [block[n] for n in sorted(_orphaned(chosen, uses, given))]
                    if len(doomed) < len(block) or not is_top:
                        yield from self._without(text, doomed, block, tuple(map(text_of, doomed)))
                length //= 2

    def _without(
        self, text: str, doomed: Sequence[Node], block: Sequence[Node], name: object
    ) -> Iterator[Proposal[str]]:
        edits = [_edit(node, _GONE) for node in doomed]
        if len(doomed) == len(block) and self.suffix == ".py":
            edits[0] = _edit(doomed[0], "pass")
        return self._propose(text, edits, name)

    def _hoists(self, text: str) -> Iterator[Proposal[str]]:
        """Replace a loop or a branch by its body, and `main()` by the body of `main`."""
        for block in self._blocks(parse_tree(text, self.suffix)):
            for statement in block:
                if statement.type == "decorated_definition":
                    yield from self._replace(text, statement, text_of(statement.children[-1]))
                elif inner := next(self._blocks(statement), None):
                    body = text.encode()[inner[0].start_byte : inner[-1].end_byte].decode()
                    depth = inner[0].start_point.column - statement.start_point.column
                    body = re.sub(rf"\n[ \t]{{0,{max(depth, 0)}}}", "\n", body)
                    if not (named := re.match(r"(?:def|function) (\w+\()", text_of(statement))):
                        yield from self._replace(text, statement, body)
                    for call in (s for s in block if named and text_of(s) == f"{named[1]})"):
                        edits = [_edit(statement, _GONE), _edit(call, body)]
                        yield from self._propose(text, edits, body)

    def _operands(self, text: str) -> Iterator[Proposal[str]]:
        for node in walk(parse_tree(text, self.suffix)):
            children = [c for c in node.named_children if c.type != "operator"]
            if self._guards(node) or dataflow.is_table(node):
                continue
            if _COMPOUND.fullmatch(node.type):
                if "call" in node.type:
                    callee, arguments = children[0], children[1].named_children
                    children = [a for a in arguments if not a.type.endswith("_argument")]
                    # `x.sum()` gives way to `x`.
                    children += callee.named_children[:1] if callee.type == "attribute" else []
                for child in children[:1] if "index" in node.type else children:
                    yield from self._replace(text, node, text_of(child))
            elif node.type in _LISTS and len(children) > 1:
                spans = [(a.end_byte, b.end_byte) for a, b in pairwise(children)][::-1]
                for start, end in [*spans, (children[0].start_byte, children[1].start_byte)]:
                    name = text_of(node), start - node.start_byte
                    yield from self._propose(text, [(start, end, "")], name)

    def _inlines(self, text: str) -> Iterator[Proposal[str]]:
        """Replace a variable by its value, if that is a name, or is short and used once."""
        root = parse_tree(text, self.suffix)
        variables = dataflow.variables(root)
        for node in (node for node in walk(root) if node.type == "assignment"):
            name, *_, value = node.named_children
            later = [n for n in variables if n.start_byte > node.end_byte]
            later = [n for n in later if text_of(n) == text_of(name)]
            is_short = len(later) == 1 and len(text_of(value)) <= _SHORT
            if name.type == "identifier" and (value.type == "identifier" or is_short):
                is_operation = re.search("binary|unary|juxta|tuple|conditional|ternary", value.type)
                new = f"({text_of(value)})" if is_operation else text_of(value)
                edits = [_edit(node, _GONE), *(_edit(use, new) for use in later)]
                yield from self._propose(text, edits, text_of(node))

    def _tidy(self, text: str) -> Iterator[Proposal[str]]:
        """Remove comments, and keep blank lines only around statements of several lines."""
        comments = [n for n in walk(parse_tree(text, self.suffix)) if n.type in dataflow.COMMENTS]
        bare = _edited(text, [_edit(comment, _GONE) for comment in comments])
        top = dataflow.statements(parse_tree(bare, self.suffix), self.suffix)
        parts = (re.sub(r"\n\s*\n", "\n", text_of(statement)) for statement in top)
        spaced = "".join(f"\n{part}\n\n" if "\n" in part else f"{part}\n" for part in parts)
        for tidy in re.sub(r"\n{3,}", "\n\n", spaced).strip() + "\n", bare:
            yield Proposal(tidy, tidy)

    def _guards(self, node: Node) -> bool:
        """Whether it is part of the assertion, which may span lines."""
        while self.assertion and node.parent and not dataflow.statements(node.parent, self.suffix):
            node = node.parent
        return bool(self.assertion) and self.assertion in text_of(node).partition("\n")[0]

    def _replace(self, text: str, node: Node, new: str) -> Iterator[Proposal[str]]:
        return self._propose(text, [_edit(node, new)], (text_of(node), new))

    def _is_sound(self, text: str) -> bool:
        return not parse_tree(text, self.suffix).has_error

    def _propose(self, text: str, edits: Sequence[Edit], name: object) -> Iterator[Proposal[str]]:
        smaller = _edited(text, edits)
        if self.assertion in smaller and (self._is_sound(smaller) or not self._is_sound(text)):
            yield Proposal(smaller, repr(name))


def _edit(node: Node, new: str) -> Edit:
    return node.start_byte, node.end_byte, new


def _edited(text: str, edits: Iterable[Edit]) -> str:
    data = bytearray(text.encode())
    for start, end, new in sorted(edits, reverse=True):
        data[start:end] = new.encode()
    lines = re.sub(r"(?m)^[ \t]*\0[\0; \t]*(#.*)?$\n?", "", data.decode())
    return re.sub(r"[ \t]*\0$|\0;? *", "", lines, flags=re.M)


def _runs_once(statement: Node) -> bool:
    """Whether it is outside any loop, where it would depend on later statements too."""
    above = statement.parent
    while above and not above.type.startswith(("for_", "while_")):
        above = above.parent
    return above is None


def _needed(end: int, uses: Sequence[dataflow.Use]) -> set[int]:
    kept, names = {end}, set(uses[end].reads)
    while more := {
        n
        for n, use in enumerate(uses[:end])
        if n not in kept and (use.opaque or names & (use.binds | use.alters))
    }:
        kept |= more
        names.update(*(uses[n].reads for n in more))
    return kept


def _orphaned(chosen: set[int], uses: Sequence[dataflow.Use], given: set[str]) -> set[int]:
    """`chosen`, and the statements that read what only those had set."""
    doomed = set(chosen)
    while True:
        lost = {name for n in doomed for name in uses[n].binds - given}
        lost -= {name for n, use in enumerate(uses) if n not in doomed for name in use.binds}
        if not (more := {n for n, use in enumerate(uses) if use.reads & lost} - doomed):
            return doomed
        doomed |= more
