import pytest

START = "import jax, jax.numpy as jnp\n"
SCRIPTS = {
    "nan": "g = jax.grad(lambda v: jnp.linalg.norm(v) ** 2)(jnp.zeros(3))\nassert (g == 0).all()",
    "slip": "assert jax.grad(jnp.sin)(1.0) == 7",
    "rule": "f = jax.custom_jvp(jnp.tanh)\nf.defjvps(lambda t, *_: t)\nassert jax.grad(f)(1.0) < 1",
    "raises": "jax.grad(lambda a: jax.scipy.special.betainc(a, 2.0, 0.5))(1.0)",
}


@pytest.mark.slow
def test_run_names_the_case_that_a_new_failure_looks_like(project):
    files = [project.write(f"{name}.py", START + code) for name, code in SCRIPTS.items()]
    output = " ".join(project.adbench("run", *files, "-j", 1, status=1).stdout.split())
    told = {part.split()[0]: part for part in output.split(" unexpected: ")[1:]}
    assert "This looks like jax-21723-" in told["nan"] and "`sum(x ** 2)`" in told["nan"]
    assert "This looks like jax-38610-" in told["raises"]
    assert "looks like" not in told["slip"] + told["rule"]
