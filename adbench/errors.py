"""Failures that end a command with a message instead of a traceback."""


class AdbenchError(Exception):
    exit_status: int


class UsageError(AdbenchError):
    """A wrong call, or an invalid case or configuration file."""

    exit_status = 2


class HarnessError(AdbenchError):
    """The harness could not do its job. Never a statement about a framework."""

    exit_status = 3
