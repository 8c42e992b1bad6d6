"""What is tried of each recorded call, and in which round."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter

from adbench.language.dtypes import HALF_TYPES
from adbench.process.observation import Event

_EARLY = 4
_MOST_TOGETHER, _BATCH_S = 40, 800


@dataclass(frozen=True)
class Round:
    """Each way is a setting of the framework's, and modes by their names in worker/calls/."""

    name: str
    calls: Callable[[Sequence[Event]], Sequence[Event]]
    ways: Sequence[tuple[str, Sequence[str]]]
    limit_s: float = 10
    variables: Mapping[str, str] = field(default_factory=dict)

    @property
    def together(self) -> int:
        """Enough trials to repay a process's start, and too few to keep other workers waiting."""
        return min(_MOST_TOGETHER, int(_BATCH_S // self.limit_s))

    def trials(self, calls: Sequence[Event]) -> Iterator[tuple[Event, str, Sequence[str]]]:
        return ((call, *way) for call in self.calls(calls) for way in self.ways)


def rounds_with(
    settings: Sequence[str], layouts: Sequence[str], last_rounds: Sequence[Event]
) -> list[Round]:
    """A worker tells its framework's own settings, and the costly ones that come last."""
    first, forward, second = itemgetter(slice(1)), ("", ["forward"]), ("", ["second"])
    return [
        Round("reverse mode", first, [("", [])]),
        Round("forward mode and second order", first, [forward, second]),
        Round("more calls", itemgetter(slice(1, _EARLY)), [forward]),
        Round("settings", first, [*((setting, ()) for setting in settings), ("", ["alone"])]),
        Round("layouts", itemgetter(slice(_EARLY)), [(layout, ()) for layout in layouts]),
        Round("half types", _first_and_halves, [("", ["half"])]),
        Round("more second order", itemgetter(slice(1, _EARLY)), [second]),
        Round("the remaining calls", itemgetter(slice(_EARLY, None)), [("", [])]),
        *(
            Round(x["name"], first, [(x["setting"], x["modes"])], x["limit_s"], x["variables"])
            for x in last_rounds
        ),
    ]


def _first_and_halves(calls: Sequence[Event]) -> list[Event]:
    return [*calls[:1], *(call for call in calls[1:] if call["dtype"] in HALF_TYPES)]
