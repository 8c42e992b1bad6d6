"""Files that would check nothing, or that cannot be read, are refused by name."""

import os
import sys

import pytest

from adbench.cases.discovery import find_cases
from adbench.errors import UsageError


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("s.py", "import jax\ndef main():\n  raise ValueError", "`main` but never calls"),
        ("s.py", "import jax\nprint(jax.__version__)\ndef main(): main()", "`main`"),
        ("s.py", "def go(): pass\nif __name__ == 'main': go()", "`go`"),
        ("s.py", "jax.config.update('a', 1)\nx = ones(3)\ndef f(): g()\ndef g(): x", "`g`"),
        ("s.py", "# Only a comment.", "empty"),
        (
            "s.jl",
            "using Enzyme\nx = ones(3)\n@inline f(x) = x\nfunction main()\n f(1)\nend",
            "`main`",
        ),
        ("s.py", "```\nx = 1\n```\n```\ny = 2\n```", "```python"),
        ("s.py", "%%bash\nls", "line 1"),
        ("s.ipynb", "[1]", "not a Jupyter notebook"),
        ("s.ipynb", '{"nbformat": 4, "metadata": {}, "cells": [3]}', "not a Jupyter notebook"),
        ("s.toml", 'title = "t"\nexpected = ' + "9" * 5000, "thousands of digits"),
        ("s.toml", 'title = "t"\nparams.n = 0x' + "f" * 5000, "thousands of digits"),
        (
            "s.toml",
            'title = "t"\nraises = {type = "E", message = "a{99999999999999999999}"}',
            "raises",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_it_is_refused(project, name, text, words):
    with pytest.raises(UsageError, match=words):
        find_cases([str(project.write(name, text))])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("s.py", "assert 1\ndef unused(): pass"),
        ("s.py", "def unused(): pass\nslope = grad(sin)(1.0)"),
        ("s.py", 'def f():\n  """\n  >>> f()\n  """\nf()'),
        ("s.jl", '"""\n```julia\njulia> f(1)\n```\n"""\nf(x) = x\nf(1)'),
        ("s.jl", "main() = 1\nabspath(PROGRAM_FILE) == @__FILE__() && main()"),
    ],
)
def test_a_script_that_does_something_is_taken_as_it_is(project, name, text):
    (case,) = find_cases([str(project.write(name, text))])
    assert {code.text for code in case.variants["default"].code.values()} == {text}


def test_a_scripts_module_is_no_case_of_its_own(project):
    project.write("helper.py", "def f(): return 1")
    project.write("train.py", "import helper\nhelper.f()")
    assert [case.id for case in find_cases([str(project.path)])] == ["train"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_name_that_is_not_utf8(project):
    with pytest.raises(UsageError, match="rename it"):
        find_cases([str(project.write(os.fsdecode(b"caf\xe9.py"), "print(1)"))])


def test_a_variant_can_drop_the_cotangent(project):
    toml = """
        title = "t"
        computation = { function = "2 * x", transform = ["vjp"], inputs.x = 1.0, cotangent = 3.0 }
        variants.kept.computation.inputs.x = 2.0
        variants.dropped.computation.cotangent = false
        variants.unused.computation.transform = ["grad"]
    """
    (case,) = find_cases([str(project.write("c.toml", toml))])
    cotangents = [variant.settings.computation.cotangent for variant in case.variants.values()]
    assert cotangents == [3.0, 3.0, None, None]
