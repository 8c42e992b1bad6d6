"""The worker's side of the protocol: one JSON event a line, appended to a file."""

from __future__ import annotations

import json
import os
from pathlib import Path


class Channel:
    """The file is opened for each event, so a case that closes descriptors cannot cut it."""

    def __init__(self, path: str) -> None:
        self._path = Path(path)
        self._owner = os.getpid()

    def send(self, event: str, **fields: object) -> None:
        # A child that the case forked may return through the worker, but does not speak for it.
        if os.getpid() == self._owner:
            with self._path.open("a", encoding="ascii") as file:
                file.write(json.dumps({"event": event, **fields}) + "\n")
