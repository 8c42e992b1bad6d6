import pytest
from support.rows import make_row

from adbench.report.logs import excerpt

NOISE = "".join(f"step {n}\r\n" for n in range(500))


@pytest.mark.parametrize(
    ("cause", "signature", "signal"),
    [
        ("Fatal Python error: Segmentation fault", "SIGSEGV @ f", "SIGSEGV"),
        ("[12] signal (11.1): Segmentation fault", "SIGSEGV", "SIGSEGV"),
        ("Check failed: rank\nframe\nFatal Python error", "SIGABRT: rank", "SIGABRT"),
        ("ValueError: no tangent", "ValueError: no tangent @ f", None),
    ],
)
def test_a_shortened_log_keeps_a_cause_from_its_middle(cause, signature, signal):
    row = make_row(log=f"{NOISE}{cause}\n{NOISE}", signature=signature, signal=signal)
    lines = excerpt(row, 12).split("\n")
    assert set(cause.split("\n")) <= set(lines) and len(lines) <= 15
    assert lines[0] == lines[-1] == "..."
