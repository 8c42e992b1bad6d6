"""Describe this Python environment, and prove that the framework works in it."""

from __future__ import annotations

import gc
import importlib
import json
import platform
import re
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from .hooks import hooks_for


def main(module: str, package: str, output: str) -> None:
    gc.disable()
    framework = importlib.import_module(module)
    gpu = hooks_for(module).start()
    packages = {"python": platform.python_version()}
    sources, revisions = {}, {}
    for distribution in metadata.distributions():
        headers = distribution.metadata
        name = headers["Name"]
        if not name or name in packages:
            continue
        packages[name] = headers["Version"]
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        if "vcs_info" in origin:
            revisions[name] = origin["vcs_info"]["commit_id"]
        elif "dir_info" in origin:
            sources[name] = unquote(urlparse(origin["url"]).path)
    if package not in {re.sub(r"[-_.]+", "-", name).lower() for name in packages}:
        # A source checkout, which was never installed.
        packages[package] = framework.__version__
        sources[package] = str(Path(str(framework.__file__)).parent.parent)
    description = {
        "packages": packages,
        "sources": sources,
        "revisions": revisions,
        "roots": [sys.prefix, sys.base_prefix],
        "gpu": gpu,
    }
    Path(output).write_text(json.dumps(description), encoding="ascii")
    # Otherwise the exit would search the whole heap, several times.
    gc.freeze()
