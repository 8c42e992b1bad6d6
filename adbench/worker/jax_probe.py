"""Describe this Python environment, and prove that JAX works in it."""

from __future__ import annotations

import gc
import json
import platform
import sys
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse


def main(output: str) -> None:
    gc.disable()
    import jax

    jax.device_put(1.0, jax.devices("cpu")[0]).block_until_ready()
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
    if "jax" not in packages:
        packages["jax"] = jax.__version__
        sources["jax"] = str(Path(jax.__file__).parent.parent)
    description = {
        "packages": packages,
        "sources": sources,
        "revisions": revisions,
        "roots": [sys.prefix, sys.base_prefix],
        "gpu": next((d.device_kind for d in jax.devices() if d.platform == "gpu"), ""),
    }
    Path(output).write_text(json.dumps(description), encoding="ascii")
    # Or the exit would search the whole heap, several times.
    gc.freeze()
