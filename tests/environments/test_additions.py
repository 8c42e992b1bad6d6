"""`--with`, for a user's own checkout."""

import pytest

from adbench.environments.additions import read_additions
from adbench.errors import UsageError

PYPROJECT = """
    [project]
    name = "my_lib"
    version = "1"
    description = "A library"
    [build-system]
    requires = ["flit_core"]
    build-backend = "flit_core.buildapi"
"""


@pytest.mark.parametrize(
    ("text", "words"),
    [("./gone", "does not exist"), ("./", "has no pyproject.toml"), ("-r x", "cannot be read")],
)
def test_what_uv_could_not_install_is_refused_first(project, monkeypatch, text, words):
    monkeypatch.chdir(project.path)
    with pytest.raises(UsageError, match=f"--with: .*{words}"):
        read_additions([text])


def test_only_source_counts_as_an_edit_and_only_its_build_as_a_reason_to_install(project):
    project.write("pyproject.toml", PYPROJECT)
    project.write("my_lib/__init__.py", "")
    (addition,) = read_additions([f"{project.path}[extra]"])

    def changes(name):
        before = addition.source_digest(), addition.build_digest()
        project.write(name, "# edited")
        return addition.source_digest() != before[0], addition.build_digest() != before[1]

    assert changes("adbench-results/row.parquet") == changes("notes.md") == (False, False)
    assert changes("my_lib/layers.py") == changes("my_lib/data/table.csv") == (True, False)
    assert changes("pyproject.toml") == changes("src/kernel.cpp") == (True, True)


@pytest.mark.index
@pytest.mark.slow
def test_an_edit_to_a_checkout_is_noticed_and_builds_nothing(project):
    project.write("lib/pyproject.toml", PYPROJECT)
    project.write("lib/my_lib/__init__.py", "SLOPE = 2")
    project.write("uses.py", "import my_lib\nassert my_lib.SLOPE == 2")
    assert "--with my_lib" in " ".join(project.adbench("run", "uses.py", status=3).stdout.split())

    command = "run", "uses.py", "--with", "./lib", "--resume", "--results", "rows"
    assert "Adding lib" in project.adbench(*command).stdout
    project.write("lib/my_lib/__init__.py", "SLOPE = 30")
    again = project.adbench(*command, status=1).stdout
    assert "Building" not in again and "Adding" not in again
    assert len({row["env_id"] for row in project.rows("rows")}) == 2


@pytest.mark.index
@pytest.mark.slow
def test_a_script_beside_a_checkout_imports_the_package_and_not_the_checkout(project):
    project.write("my_lib/pyproject.toml", PYPROJECT.partition("[build-system]")[0])
    project.write("my_lib/my_lib/__init__.py", "SLOPE = 2")
    project.write("uses.py", "import my_lib\nassert my_lib.SLOPE == 2")
    project.write("other/setup.py", "import setuptools; setuptools.setup(name='other')")
    done = project.adbench("run", "uses.py", "--with", "./my_lib", "--with", "./other")
    assert "1 ok" in done.stdout
