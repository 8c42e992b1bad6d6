"""Evaluate a plan in a process of its own, which can be stopped: `python -m adbench.reference`.

The one argument is a file with the pickled plan, which the pickled evaluation then replaces.
"""

import pickle
import sys
from pathlib import Path

from adbench.reference.evaluation import evaluate

if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_bytes(pickle.dumps(evaluate(pickle.loads(file.read_bytes()))))
