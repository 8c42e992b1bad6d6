import pytest

from adbench.cases.schema import Known
from adbench.judging.verdict import judge, known_here
from adbench.versions import in_range


@pytest.mark.parametrize(
    ("version", "certain", "outcome", "signature", "verdict"),
    [
        ("0.4.28", True, "crash", "SIGSEGV @ f", "reproduced"),
        ("0.4.28", True, "crash", "SIGABRT", "changed"),
        ("0.4.28", True, "error", "SIGSEGV", "changed"),
        ("0.4.28", True, "pass", None, "fixed"),
        ("0.4.28", False, "pass", None, "ok"),
        ("0.4.28", False, "crash", "SIGSEGV", "reproduced"),
        ("0.4.28", False, "wrong", "wrong value", "changed"),
        ("0.10.2", True, "pass", None, "ok"),
        ("0.10.2", True, "crash", "SIGSEGV", "unexpected"),
        ("0.4.28", True, "broken", None, "unchecked"),
        ("0.4.28", True, "skipped", None, "unchecked"),
        ("0.4.28", True, "inconclusive", None, "unchecked"),
    ],
)
def test_verdicts(version, certain, outcome, signature, verdict):
    known = Known(when={"JAX": "<0.5"}, outcome="crash", signature="SEGV", certain=certain)
    assert judge(outcome, signature, known_here([known], "jax", {"jax": version})) == verdict


def test_a_range_over_an_absent_package_does_not_apply():
    known = Known(when={"jax": "*"}, outcome="crash")
    assert (
        judge("crash", "SIGSEGV", known_here([known], "enzyme", {"enzyme": "0.13.1"}))
        == "unexpected"
    )


@pytest.mark.parametrize("version", ["0.5.0.dev20250101", "0.5.0rc1", "0.5.0+cuda", "0.5.0-DEV"])
def test_a_nightly_counts_as_the_release_that_it_leads_to(version):
    assert in_range(version, ">=0.5.0") and not in_range(version, "<0.5.0")
