"""Real PyTorch, from the environment that ADBENCH_TEST_TORCH names."""

import functools
import http.server
import json
import os
import platform
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support.batch import explain, make_job, run_batch
from support.jobs import prepare, run_job
from support.programs import random_table

from adbench.frameworks.targets import parse_targets
from adbench.frameworks.torch import builds

PATH = os.environ.get("ADBENCH_TEST_TORCH", "")
SPEC = f"torch:{PATH}"
COMPILED = 'computation = { function = "sin(x)", transform = ["jit", "grad"], inputs.x = 1.0 }\n'


@pytest.fixture(scope="module")
def torch_env(cache):
    return prepare("torch", PATH)


def assert_all_pass(tables, environment):
    jobs = [make_job(table, environment) for table in tables]
    pairs = zip(jobs, run_batch(jobs), strict=True)
    assert [explain(job, found) for job, (_, found) in pairs if found.outcome != "pass"] == []


@pytest.mark.torch
def test_random_programs_have_the_references_value_and_derivative(torch_env):
    tables = [random_table(seed) for seed in range(120)]
    compiled = [random_table(seed, [["jit", "grad"]]) for seed in range(2)]
    assert_all_pass(tables + compiled, torch_env)


@pytest.mark.torch
def test_what_pytorch_spells_differently_keeps_its_meaning(torch_env):
    functions = [
        "x[::-1, 2::-2] * x[1, None, :2]",
        "x.at[::-1, 1].set(x[:, 0] ** 2).at[:, ::2].add(x[0, 1])",
        "ones((2, 3)).at[1].set(x[0])",
        "prod(stack([x, x + 1]), axis=(0, 2), keepdims=True)",
        "maximum(x, 0.45) * sin(2) + where(x > 0.45, 1, 2)",
        "softplus(30 + x)",
        "sum(svdvals(x)) + eigvalsh(x @ x.T)",
        "2.5",
    ]
    inputs = {"x": {"shape": [2, 2, 3], "seed": 3}}
    tables = [
        {"function": function, "inputs": inputs, "transform": ["vmap", "jacrev"]}
        for function in functions
    ]
    curvature = {"function": "softplus(x)", "inputs": {"x": 21.0}, "transform": ["grad", "grad"]}
    (seen, _), *_ = run_batch([make_job(curvature, torch_env)])
    assert seen.values[-1]["data"] == [pytest.approx(7.58256e-10, rel=1e-5, abs=0)]
    assert_all_pass(tables, torch_env)


@pytest.mark.torch
def test_warm_jobs_have_their_own_seeds_and_caches_and_any_tensor_can_be_read(project):
    code = """
        import torch
        import tempfile
        from torch._inductor.runtime.runtime_utils import cache_dir

        def run():
            assert cache_dir().startswith(tempfile.gettempdir())
            print(torch.rand(1).item())
            x = torch.ones(2, requires_grad=True)
            return 2 * x, torch.autograd.grad(x.sgn().sum(), x)[0], x.bfloat16()
    """
    project.case(code, "expected = [[2, 2], [0, 0], [1, 1]]")
    project.adbench("run", "sample", "--env", SPEC, "--repeat", "2")
    rows = project.rows()
    assert [(row["outcome"], row["start"]) for row in rows] == [("pass", "warm")] * 2
    assert rows[0]["log"] != rows[1]["log"]


@pytest.mark.torch
def test_a_failure_is_named_for_its_cause(project, torch_env):
    code = "import torch\ntorch.func.grad(lambda x: torch.special.zeta(x, 2.0))(torch.tensor(3.0))"
    row = run_job(project.write("zeta.py", code), torch_env)
    assert row["outcome"] == "error"
    assert "the derivative for 'zeta' is not implemented" in row["signature"]
    assert "wrapper" not in row["signature"]


@pytest.mark.torch
def test_a_case_chooses_the_backend_and_a_misspelt_one_is_the_cases_fault(project, torch_env):
    case = project.write("c.toml", f'title = "c"\n{COMPILED}env.ADBENCH_TORCH_BACKEND = "inducter"')
    row = run_job(case, torch_env)
    assert row["outcome"] == "broken" and "inducter" in row["message"]


@pytest.mark.torch
def test_the_usual_backend_is_skipped_without_a_compiler(project, torch_env):
    variables = 'env = { ADBENCH_TORCH_BACKEND = "inductor", CXX = "absent-compiler" }'
    row = run_job(project.write("c.toml", f'title = "c"\n{COMPILED}{variables}'), torch_env)
    assert row["outcome"] == "skipped" and "install g++" in row["message"]


@pytest.mark.torch
def test_a_reported_bug_is_reproduced_and_exported(project):
    project.adbench("run", "pytorch-104675-*", "--env", SPEC)
    assert {row["verdict"] for row in project.rows()} == {"reproduced", "ok"}
    project.adbench("repro", "pytorch-104675-*", "--env", SPEC, "--output", "r.py")
    assert "+cpu" not in (project.path / "r.py").read_text().partition("# ///\n")[0]
    python = Path(PATH, "bin/python") if Path(PATH).is_dir() else PATH
    done = subprocess.run([python, project.path / "r.py"], capture_output=True, text=True)
    assert done.returncode == 1 and "expected 5.0" in done.stderr


def test_the_first_pin_decides_and_programs_are_shown_without_pytorch(project):
    targets = parse_targets(["torch==2.13.0,jax==0.10.2", "jax==0.10.2,torch==2.13.0"])
    assert [target.framework.name for target in targets] == ["torch", "jax"]
    project.write(
        "c.toml", f'title = "c"\n{COMPILED}variants.inside.computation.transform = ["grad", "jit"]'
    )
    show = functools.partial(project.adbench, "show", "c.toml", "--framework", "torch")
    assert "fullgraph=True" in show().stdout
    assert "does not support `grad of jit`" in show("--variant", "inside").stdout


@pytest.fixture
def indexes(monkeypatch):
    """The address of a server with a CPU index at /cpu/. Its /usual/ is the configured index."""

    class Pages(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            versions = {"/cpu/torch/": ["2.13.0+cpu"], "/usual/torch/": ["2.13.0", "2.14.0"]}
            if self.path not in versions:
                return self.send_error(503)
            tag = f"cp311-cp311-manylinux_2_28_{platform.machine()}"
            files = [
                {"filename": f"torch-{v}-{tag}.whl", "url": "x", "hashes": {}, "size": n * 10**8}
                for n, v in enumerate(versions[self.path], 5)
            ]
            page = {"meta": {"api-version": "1.0"}, "name": "torch", "files": files}
            self.send_response(200)
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
            self.end_headers()
            self.wfile.write(json.dumps(page).encode())

    with http.server.HTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"{address}/usual/")
        yield address
        server.shutdown()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere PyPI's build has no CUDA")
@pytest.mark.parametrize(
    ("page", "version", "size"),
    [("cpu", "2.13.0", None), ("down", "2.13.0", "500 MB"), ("cpu", "2.14.0", "600 MB")],
)
def test_the_cpu_build_is_taken_or_else_the_size_is_announced(indexes, page, version, size):
    said = []
    options = builds.installer_options(version, said.append, f"{indexes}/{page}/")
    assert ("--torch-backend" in options) == (size is None)
    assert [size in sentence for sentence in said] == ([True] if size else [])
