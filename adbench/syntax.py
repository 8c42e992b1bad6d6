"""Parse Python and Julia source text, without running it."""

import ast
import threading
import warnings
from functools import lru_cache

import tree_sitter_julia
import tree_sitter_python
from tree_sitter import Language, Node, Parser

_GRAMMARS = {".py": tree_sitter_python.language, ".jl": tree_sitter_julia.language}
_PARSING = threading.Lock()


@lru_cache(8)
def parse_python(text: str) -> ast.Module:
    # Neither the filter on warnings nor Python 3.11's parser is safe across threads.
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(text)


@lru_cache(8)
def parse_tree(text: str, suffix: str) -> Node:
    """The concrete syntax tree of a `.py` or `.jl` file. Invalid text gives ERROR nodes."""
    return Parser(Language(_GRAMMARS[suffix]())).parse(text.encode()).root_node


def text_of(node: Node) -> str:
    return (node.text or b"").decode()
