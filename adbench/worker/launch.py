"""`python launch.py MODULE ARGUMENT...` runs `main` of one of this folder's modules.

The folder is loaded as a package under a private name and is kept off `sys.path`, so that
a case's own modules can have any name.
"""

import importlib
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    folder = str(Path(__file__).resolve().parent)
    sys.path[:] = [entry for entry in sys.path if entry != folder]
    package = sys.modules["_adbench_worker"] = types.ModuleType("_adbench_worker")
    package.__path__ = [folder]
    importlib.import_module(f"_adbench_worker.{sys.argv[1]}").main(*sys.argv[2:])
