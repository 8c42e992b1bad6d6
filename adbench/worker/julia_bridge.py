"""Drive the Julia package through juliacall.

Only file names cross the bridge. A NumPy array would arrive as a view of Python's memory,
which a framework may overwrite without an error.
"""

import sys


def main(*arguments: str) -> None:
    import juliacall

    # In a module of its own, to leave Main to the case.
    entry = juliacall.newmodule("Bridge").seval(
        "import ADBenchWorker; (arguments...) -> ADBenchWorker.main(collect(String, arguments))"
    )
    sys.exit(entry(*arguments))
