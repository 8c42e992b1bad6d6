"""The signature that earlier releases gave a failure, which users' known failures still name."""

from adbench.frameworks.interface import Framework
from adbench.judging import signature
from adbench.judging.frames import Frame, crash_frames
from adbench.process.observation import Observation


def former_signature(seen: Observation, framework: Framework) -> str | None:
    """It came from how the process ended, and from text that had been scrubbed, as `seen` is."""
    if seen.status is None:
        return f"timeout in {seen.phase}" if seen.timed_out else None
    if seen.exception and not seen.signal:
        frames = [Frame(**frame) for frame in seen.exception["frames"]]
        kind, message = seen.exception["types"][0], seen.exception["message"]
        return signature.from_first_line(kind, message, frames, framework)
    if seen.status:
        cause = seen.signal or f"exit status {seen.status}"
        check = signature.failed_check(seen.log, framework)
        return signature.from_check(cause, check, crash_frames(seen.log), framework)[0]
    return None
