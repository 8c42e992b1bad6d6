from pathlib import Path

from adbench.cases.loading import load_script


def loaded(folder: Path, main: str, files: dict[str, bytes]) -> tuple[str, dict[str, str]]:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    case = load_script(folder / main)
    variant = case.variants["default"]
    framework, code = next(iter(variant.code.items()))
    return case.hash(variant, framework), dict(code.imported_digests)


def test_imports_are_followed_into_packages(tmp_path: Path) -> None:
    files = {
        "train.py": b"import os, helper\nfrom model import layers\nhelper.f()\n",
        "helper.py": b"import train\ndef f():\n    import space.latin\n",
        "model/__init__.py": b"",
        "model/layers.py": b"from .deep.norm import *\n",
        "model/deep/norm.py": b"from .. import shared\n",
        "model/shared.py": b"not Python (",
        "space/latin.py": b"# coding: latin-1\n# caf\xe9\n",
    }
    _, digests = loaded(tmp_path, "train.py", files | {"model/unused.py": b"", "other.py": b""})
    assert digests.keys() == files.keys() - {"train.py"}


def test_includes_start_at_the_file_that_has_them(tmp_path: Path) -> None:
    files = {
        "main.jl": b'include(joinpath(@__DIR__, "src", "a.jl"))\n# include("old.jl")\n',
        "src/a.jl": b'include("b.jl")\ninclude("../c.jl")\n',
        "src/b.jl": b"",
        "c.jl": b"",
    }
    _, digests = loaded(tmp_path, "main.jl", files | {"old.jl": b"", "b.jl": b""})
    assert digests.keys() == files.keys() - {"main.jl"}


def test_an_edited_module_changes_its_digest_but_not_the_case_hash(tmp_path: Path) -> None:
    before = loaded(tmp_path, "a.py", {"a.py": b"import b\nprint(b.x)\n", "b.py": b"x = 1\n"})
    assert loaded(tmp_path, "a.py", {"b.py": b"\xef\xbb\xbfx = 1\r\n"}) == before
    case_hash, digests = loaded(tmp_path, "a.py", {"b.py": b"x = 2\n"})
    assert case_hash == before[0]
    assert digests != before[1]
