"""`hunt --in`, on small libraries whose sound functions invite a false alarm."""

import json
import os
import re
import signal

import pytest
from packaging.version import Version

from adbench.environments.release import Release
from adbench.errors import UsageError
from adbench.frameworks.registry import frameworks
from adbench.frameworks.targets import parse_targets
from adbench.hunt.calls.target import Target

ON_JAX = '''
import jax, jax.numpy as jnp

def _length(v):
    return jnp.sqrt((v * v).sum(-1))

def energy(v):
    """>>> energy(jnp.array([3.0, 4.0]))"""
    return _length(v) ** 2

def gap(a, b):
    return _length(a - b) ** 2

def middle(v):
    """>>> middle(jnp.array([3.0, 1.0, 2.0]))"""
    return jnp.median(v) + _length(v)

def boxed(v, low, high):
    """>>> boxed(jnp.array([1.5, 2.5]), jnp.array([-1.5, -0.5]), jnp.array([2.0, 3.0]))"""
    return jnp.clip(v, low, high)

def unused(v):
    return v
'''
WITH_SETTINGS = '''
import jax, jax.numpy as jnp

def branch(v, which):
    """>>> branch(jnp.array([1.0, 2.0]), 1)"""
    if isinstance(which, int):
        return 2 * v if which else jnp.sqrt(-v)
    return jnp.where(which, 2 * v, jnp.sqrt(-v))

@jax.custom_jvp
def _double(a):
    return 2 * a

_double.defjvps(lambda t, _, a: t * jnp.full(a.shape[-1], 2.0))

def double(a):
    """
    >>> with jax.numpy_rank_promotion("raise"):
    ...     double(jnp.eye(2))
    """
    return _double(a)
'''
TESTS = """
import jax, jax.numpy as jnp
from shapes import gap

def test_gap():
    rows = jnp.arange(6.0).reshape(2, 3)
    assert jax.jit(jax.vmap(gap))(rows, -rows).shape == (2,)
"""
ON_TORCH = '''
import os, socket, torch

def _rule(g):
    return g if g.is_contiguous() else 2 * g

class _Copy(torch.autograd.Function):
    forward = staticmethod(lambda context, x: x.clone())
    backward = staticmethod(lambda context, g: _rule(g))

def copy(v):
    """>>> copy(torch.rand(3))"""
    return _Copy.apply(v)

class Shrink(torch.nn.Module):
    """>>> torch.vmap(Shrink(0.0))(torch.rand(2, 3))"""
    def __init__(self, width):
        super().__init__()
        self.width = width
    def forward(self, x):
        return torch.nn.functional.softshrink(x, self.width)

def dies(v):
    """>>> dies(torch.rand(3))"""
    return os.abort() if (v == 1).all() else 2 * v

def lingers(v):
    """>>> lingers(torch.rand(3))"""
    while v.dtype == torch.float16:
        pass
    return 2 * v

def warp(x, power):
    """PyTorch's own rule has a wrong mixed derivative at a power of 0.

    >>> warp(torch.tensor(0.5), torch.tensor(2.0))
    """
    return (2 + x) ** power

def factor(a):
    """>>> factor(torch.tensor([[2.0, 1.0], [1.0, 3.0]]))"""
    return torch.linalg.cholesky(a)

def normalised(x):
    """>>> normalised(torch.rand(2, 3))"""
    return torch.native_layer_norm(x, [3], None, None, 1e-5)

def rounded(x):
    """Rounds, with a straight-through gradient.

    >>> rounded(torch.rand(3))
    """
    return x + (x.round() - x).detach()

def sizes(area, ratio):
    """>>> sizes(torch.tensor([5.3]), torch.tensor([2.0]))"""
    return (area * ratio).sqrt().nan_to_num().round()

def rebuilt(v):
    """>>> rebuilt(torch.rand(3))"""
    return torch.nn.Parameter(2 * v)

class _Scale(torch.autograd.Function):
    @staticmethod
    def forward(context, x, n):
        context.n = n
        return x * n
    backward = staticmethod(lambda context, g: (g * context.n.abs(), None))

def scale(x, factor):
    """>>> scale(torch.rand(2), torch.tensor([2, 3]))"""
    return _Scale.apply(x, factor)

def steep(v):
    """Its slope is too large for float16.

    >>> steep(torch.tensor([0.001, 0.002]))
    """
    return 1 / v

def turn(v):
    """>>> turn(torch.rand(3))"""
    return ((v * v).sum() + 1e-12).sqrt().cos()

class Steer(torch.nn.Module):
    """>>> Steer(torch.rand(3))(torch.rand(3))"""
    def __init__(self, start):
        super().__init__()
        self.weight = torch.nn.Parameter(start)
    def forward(self, x):
        return self.weight * x

def fake_quantize(x):
    """>>> fake_quantize(torch.rand(3))"""
    return torch.fake_quantize_per_tensor_affine(x, 0.1, 0, -128, 127)

def fetched(x):
    """>>> fetched(torch.rand(3))"""
    return x * len(socket.getaddrinfo("localhost", 0))
'''


def record(project):
    return json.loads((project.path / "found/hunt.json").read_text())


@pytest.mark.slow
def test_one_cause_is_one_finding_which_fails_a_strict_hunt_once(project):
    project.write("shapes.py", ON_JAX)
    project.write("tests/test_shapes.py", TESTS)
    hunt = ["hunt", "--in", "shapes", "--tests", "tests", "--output", "found", "--strict"]
    assert "Never called: 1 (shapes.unused)" in project.adbench(*hunt, status=1).stdout
    (finding,) = (found := record(project))["findings"]
    assert {finding["function"], *finding["also_in"]} == {"shapes.energy", "shapes.gap"}
    assert (finding["outcome"], finding["fault_of"], finding["fault"]["line"]) == (
        "nonfinite",
        "library",
        5,
    )
    assert found["coverage"]["shapes"]["checked"] == [
        "shapes.boxed",
        "shapes.energy",
        "shapes.gap",
        "shapes.middle",
    ]
    project.adbench("run", "found")
    assert [row["verdict"] for row in project.rows()] == ["reproduced"]

    project.write("shapes.py", "\n\n" + ON_JAX)
    project.adbench(*hunt, "--only", "energy")
    assert len(record(project)["findings"]) == 1


@pytest.mark.slow
def test_integers_are_traced_and_the_callers_options_are_kept(project):
    project.write("modes.py", WITH_SETTINGS)
    project.adbench("hunt", "--in", "modes", "--output", "found", "-j", "1")
    findings = {x["function"]: x["outcome"] for x in record(project)["findings"]}
    assert findings == {"modes.branch": "nonfinite", "modes.double": "error"}


@pytest.mark.torch
def test_settings_crashes_and_the_frameworks_own_faults(project):
    project.write("layers.py", ON_TORCH)
    where = f"torch:{os.environ['ADBENCH_TEST_TORCH']}"
    hunt = "hunt", "--in", "layers", "--output", "found", "--env", where, "-j", "1"
    with project.start(*hunt) as process:
        # The rounds that compile take minutes.
        assert any("Found" in line and "layers.turn" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    findings = {x["function"]: (x["outcome"], x["fault_of"]) for x in record(project)["findings"]}
    assert findings == {
        "layers.Shrink": ("wrong", "framework"),
        "layers.dies": ("crash", None),
        "layers.copy": ("wrong", None),
        "layers.rebuilt": ("wrong", "library"),
        "layers.scale": ("wrong", "library"),
        "layers.turn": ("nonfinite", "library"),
        "layers.warp": ("wrong", None),
    }
    (warp,) = (x for x in record(project)["findings"] if x["function"] == "layers.warp")
    assert warp["fault"]["operation"] == "where in pow"
    (half,) = (x for x in record(project)["findings"] if x["dtype"] == "float16")
    assert (half["function"], half["label"]) == ("layers.turn", "accuracy_loss")
    coverage = record(project)["coverage"]["layers"]
    sound = {"layers.factor", "layers.normalised", "layers.rounded", "layers.Steer"}
    assert sound <= {*coverage["checked"]}
    assert coverage["cut_short"] == {"layers.lingers": "half types"}
    assert coverage["never_called"] == ["layers.fetched"]


SAMPLING = '''
import torch

def sample(image, zoom):
    """>>> sample(torch.rand(1, 1, 2, 2), torch.ones(1))"""
    grid = torch.zeros(1, 2, 2, 2) / zoom
    return torch.nn.functional.grid_sample(image, grid, padding_mode="border", align_corners=True)

def crop(image, zoom):
    """>>> crop(torch.rand(1, 1, 2, 2), torch.ones(1))"""
    return sample(image, zoom)[..., :1]
'''


@pytest.mark.torch
def test_crashes_in_one_rule_are_one_finding_of_the_frameworks(project):
    """The crash is the corpus's pytorch-24823."""
    project.write("views.py", SAMPLING)
    where = f"torch:{os.environ['ADBENCH_TEST_TORCH']}"
    hunt = "hunt", "--in", "views", "--output", "found", "--env", where, "-j", "1"
    with project.start(*hunt) as process:
        assert any("first round ended" in line for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    (found,) = record(project)["findings"]
    assert (found["origin"], found["fault_of"]) == ("the rule of grid_sampler2d", "framework")
    assert (found["function"], found["also_in"]) == ("views.crop", ["views.sample"])


@pytest.mark.torch
def test_pytorchs_operators_are_not_accused_of_what_it_documents(project):
    names = [f"linalg.{x}" for x in ("qr", "cholesky_ex", "lu_factor_ex")]
    names += ["svd", "polar", "as_strided", "masked.var"]
    where = f"torch:{os.environ['ADBENCH_TEST_TORCH']}"
    hunt = "hunt", "--in", "torch", "--output", "found", "--env", where, "-j", "1"
    with project.start(*hunt, *(f"--only=torch.{x}" for x in [*names, "normal"])) as process:
        # The rounds that compile take minutes.
        assert any(re.match("Round (9|10)", line) for line in process.stdout)
        process.send_signal(signal.SIGINT)
        process.communicate()
    assert {f"torch.{x}" for x in names} <= {*record(project)["coverage"]["torch"]["checked"]}
    assert not record(project)["findings"]


def test_a_hunt_that_checks_nothing_is_no_success(project):
    project.write("empty.py", "def double(x):\n    return 2 * x")
    hunt = "hunt", "--output", "found", "--in"
    assert "no call of empty" in project.adbench(*hunt, "empty", status=3).stderr
    assert "--with absent" in project.adbench(*hunt, "absent", status=2).stderr
    project.write("test_empty.py", "import absent")
    assert (
        "'absent'" in project.adbench(*hunt, "empty", "--tests", "test_empty.py", status=3).stderr
    )
    assert "no public" in project.adbench(*hunt, "empty", "--only", "triple", status=2).stderr


@pytest.mark.parametrize("text", ["my-model", "absent.py", "a b", ""])
def test_a_target_that_cannot_be_imported_is_refused(text):
    with pytest.raises(UsageError, match="--in"):
        Target.read(text, [])


def test_latest_takes_the_newest_patch_of_each_minor_version(monkeypatch):
    versions = "0.4.9 0.4.30 0.5.0 0.5.1 0.5.2 0.6.0 0.7.0rc1".split()
    releases = [Release(Version(x), yanked=x == "0.5.2") for x in versions]
    monkeypatch.setattr(frameworks()["jax"], "releases", lambda _: releases)
    labels = [target.spec.label for target in parse_targets(["jax == Latest:3,equinox==0.11.4"])]
    assert labels == [f"jax=={x},equinox==0.11.4" for x in ("0.4.30", "0.5.1", "0.6.0")]
    with pytest.raises(UsageError):
        parse_targets(["jax==latest:0"])
