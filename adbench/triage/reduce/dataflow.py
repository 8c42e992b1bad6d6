"""Python and Julia as trees of statements, and the names that each statement reads and writes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from adbench.syntax import text_of

# The node types of the two grammars, which never give one name two meanings.
COMMENTS = {"comment", "line_comment", "block_comment"}
_CLAUSES = {"else_clause", "elseif_clause", "catch_clause", "finally_clause"}
_JULIA_BODIES = _CLAUSES | {
    "source_file",
    "compound_statement",
    "do_clause",
    "for_statement",
    "function_definition",
    "if_statement",
    "let_statement",
    "module_definition",
    "struct_definition",
    "try_statement",
    "while_statement",
}
_JULIA_HEADERS = _CLAUSES | {
    "signature",
    "for_binding",
    "let_binding",
    "type_head",
    "argument_list",
}
_IMPORTS = {"import_statement", "import_from_statement", "using_statement"}
_DEFINITIONS = {"function_definition", "class_definition", "struct_definition", "macro_definition"}
_BINDINGS = {
    "assignment",
    "augmented_assignment",
    "compound_assignment_expression",
    "for_binding",
    "named_expression",
    "as_pattern_target",
}
_SEVERAL = {"pattern_list", "tuple_pattern", "list_pattern", "open_tuple", "tuple_expression"}
_CALLS = {"call", "call_expression", "broadcast_call_expression"}
_TABLE_BYTES = 200
_NUMBERS = re.compile(rb"[][(),;\s\d.ef+-]+")
_ONLY_LOOKS = re.compile(r"(print|display|show|.*assert|@test|@show|@info|@printf)")


def walk(node: Node) -> Iterator[Node]:
    """Every node, outermost first. It does not recurse, since a long sum is a deep tree."""
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += () if is_table(node) else reversed(node.named_children)


def is_table(node: Node) -> bool:
    """Whether it is a long list of numbers, which would take too long to edit one by one."""
    return node.end_byte - node.start_byte > _TABLE_BYTES and bool(
        _NUMBERS.fullmatch(node.text or b"")
    )


def statements(node: Node, suffix: str) -> list[Node]:
    """The statements directly in `node`, if it is a file or a block."""
    children = [child for child in node.named_children if child.type not in COMMENTS]
    if suffix == ".py":
        return children if node.type in ("module", "block") else []
    header = [node.child_by_field_name(field) for field in ("condition", "name")]
    inside = [c for c in children if c.type not in _JULIA_HEADERS and c not in header]
    return inside if node.type in _JULIA_BODIES else []


def variables(node: Node) -> list[Node]:
    """The identifiers that are neither fields nor keywords of a call."""

    def is_variable(name: Node) -> bool:
        parent = name.parent
        first = parent is None or name == parent.named_children[0]
        if parent and parent.type in ("attribute", "field_expression", "dotted_name"):
            return first
        return not (parent and parent.type in ("keyword_argument", "named_argument") and first)

    return [name for name in walk(node) if name.type == "identifier" and is_variable(name)]


@dataclass(frozen=True)
class Use:
    reads: frozenset[str]
    binds: frozenset[str]
    # What it may change in place, as `Duplicated(x, dx)` does `dx`.
    alters: frozenset[str]
    # It may bear on any statement: Julia's `using`, or a method added to a library's function.
    opaque: bool


def uses(block: Sequence[Node], root: Node) -> list[Use]:
    modules = {n for node in walk(root) if node.type in _IMPORTS for n in _bound(node)}
    found = [_use(statement, modules) for statement in block]
    # Calling a function does whatever that function does to the variables around it.
    effects = {
        name: use.alters
        for use, statement in zip(found, block, strict=True)
        if _definition(statement)
        for name in use.binds
    }
    return [
        Use(
            use.reads,
            use.binds,
            _decorates(statement)
            if _definition(statement)
            else use.alters.union(*(effects.get(name, ()) for name in use.reads)),
            use.opaque,
        )
        for use, statement in zip(found, block, strict=True)
    ]


def _use(statement: Node, modules: set[str]) -> Use:
    nodes = list(walk(statement))
    reads = _names(statement)
    binds = {name for node in _outside_definitions(statement) for name in _bound(node)}
    alters = {name for node in nodes for name in _altered(node, modules)}
    if statement.type == "for_statement":
        reads -= _bound(statement) or _bound(statement.named_children[0])
    if definition := _definition(statement):
        shared = {n for node in nodes if node.type == "global_statement" for n in _names(node)}
        own = {n for node in nodes for n in _bound(node, whole=True)}
        own.update(*(_parameters(node) for node in nodes if _is_definition(node)))
        own -= shared
        reads, alters = reads - own, (alters - own) | shared
    opaque = any(node.type in ("using_statement", "wildcard_import") for node in nodes)
    opaque |= bool(definition and binds & modules) or "Base" in binds
    return Use(frozenset(reads), frozenset(binds), frozenset(alters), opaque)


def _names(node: Node) -> set[str]:
    return set(map(text_of, variables(node)))


def _root(node: Node) -> set[str]:
    return set(map(text_of, variables(node)[:1]))


def _is_definition(node: Node) -> bool:
    """Whether it defines a function or a type, as Julia's `f(x) = ...` does too."""
    if node.type != "assignment":
        return node.type in _DEFINITIONS
    left = node.named_children[0]
    while left.type in ("typed_expression", "where_expression"):
        left = left.named_children[0]
    return left.type == "call_expression"


def _definition(statement: Node) -> Node | None:
    """The function or type that a statement defines, under any decorators or macros."""
    while statement.type in ("decorated_definition", "macrocall_expression", "macro_argument_list"):
        statement = statement.named_children[-1]
    return statement if _is_definition(statement) else None


def _decorates(statement: Node) -> frozenset[str]:
    """The names that a definition's decorators change, as `@f.defjvp` changes `f`."""
    decorators = (child for child in statement.named_children if child.type == "decorator")
    return frozenset(name for d in decorators if ".def" in text_of(d) for name in _root(d))


def _parameters(definition: Node) -> set[str]:
    if listed := definition.child_by_field_name("parameters"):
        return {name for parameter in listed.named_children for name in _root(parameter)}
    lists = (node for node in walk(definition.named_children[0]) if node.type == "argument_list")
    return {name for listed in lists for one in listed.named_children for name in _root(one)}


def _outside_definitions(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        yield (node := stack.pop())
        stack += () if _is_definition(node) or is_table(node) else node.named_children


def _bound(node: Node, *, whole: bool = False) -> set[str]:
    """The names that this node assigns to. With `whole`, `x[0] = 1` does not count for `x`."""
    if node.type in _IMPORTS:
        names = node.children_by_field_name("name")
        if not names:
            return _names(node)
        return {n for name in names for n in _root(name.child_by_field_name("alias") or name)}
    if _is_definition(node):
        return _root(node.named_children[0])
    left = node.named_children[0] if node.type in _BINDINGS else None
    left = node.child_by_field_name("left") if node.type.startswith("for_") and not left else left
    targets = [] if not left else left.named_children if left.type in _SEVERAL else [left]
    plain = ("identifier", "typed_expression", *_SEVERAL)
    return {n for t in targets if not whole or t.type in plain for n in _root(t)}


def _altered(node: Node, modules: set[str]) -> set[str]:
    if node.type not in _CALLS:
        return _bound(node) - _bound(node, whole=True)
    callee, *rest = node.named_children
    if _ONLY_LOOKS.match(text_of(callee)):
        return set()
    called = [n.named_children[0] for part in rest for n in walk(part) if n.type in _CALLS]
    passed = (name for part in rest for name in variables(part) if name not in called)
    arguments = set(map(text_of, passed)) - modules
    holder = node.parent.type if node.parent else ""
    if holder == "expression_statement" or (node.type != "call" and holder in _JULIA_BODIES):
        return _root(callee) | arguments
    if re.search(r"(!|Duplicated\w*)$", text_of(callee)):
        return arguments
    # A method may change its object: `rng.normal()`, `stack.pop()`.
    return _root(callee) - modules if callee.type == "attribute" else set()
