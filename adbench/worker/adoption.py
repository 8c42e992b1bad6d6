"""The warden of a worker that Julia has forked. It takes the place of that worker's parent."""

from . import warden


def main(worker: str) -> None:
    warden.watch_once(int(worker))
