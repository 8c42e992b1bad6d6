"""The geometry of the page's plots. The template draws them, so that their labels are escaped."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from adbench.outcome import Outcome
from adbench.report.model import Cell
from adbench.results.row import Row

LEFT, RIGHT, TOP, BOTTOM = 52.0, 290.0, 12.0, 190.0
_LABEL_HEIGHT = 11


@dataclass(frozen=True)
class Curve:
    label: str
    failing: bool
    points: list[tuple[float, float]]
    label_y: float


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    curves: list[Curve]


def plots_of(cells: Sequence[Cell], rows: Mapping[int, Row]) -> list[Plot]:
    """Plot one variant's cost against size, or its memory against repetitions, by release."""
    measured = [(c, p) for c in cells if len(p := rows.get(c.position, {}).get("points") or []) > 1]
    found = []
    for gauge, title, unit in (
        ("cpu_s", "CPU seconds (log-log)", 1),
        ("mappings", "Mappings gained", 1),
        ("rss_bytes", "Memory gained, MB", 1e6),
    ):
        ladder = gauge == "cpu_s"
        series = [
            (
                cell,
                [
                    (p["at"], (p[gauge] - (0 if ladder else points[0][gauge])) / unit)
                    for p in points
                ],
            )
            for cell, points in measured
            if all(p[gauge] is not None for p in points)
        ]
        if series:
            found.append(_plot(title, series, ladder))
    return found


def _plot(title: str, series: list[tuple[Cell, list[tuple[float, float]]]], ladder: bool) -> Plot:
    xs, ys = ([point[axis] for _, points in series for point in points] for axis in (0, 1))
    x_range, y_range = (min(xs), max(xs)), (min(ys), max(max(ys), 0 if ladder else 1))

    def place(value: float, span: tuple[float, float], start: float, end: float) -> float:
        at, low, high = (math.log(max(v, 1e-6)) if ladder else v for v in (value, *span))
        return round(start + (end - start) * (at - low) / ((high - low) or 1), 1)

    def ticks(span: tuple[float, float], start: float, end: float) -> list[tuple[float, str]]:
        middle = math.sqrt(max(span[0] * span[1], 0)) if ladder else sum(span) / 2
        values = {float(f"{value:.3g}") for value in (*span, float(f"{middle:.1g}"))}
        places = [(place(value, span, start, end), f"{value:g}") for value in sorted(values)]
        return [tick for tick in places if min(start, end) - 2 <= tick[0] <= max(start, end) + 2]

    curves: list[Curve] = []
    for cell, points in sorted(series, key=lambda pair: -pair[1][-1][1]):
        line = [(place(x, x_range, LEFT, RIGHT), place(y, y_range, BOTTOM, TOP)) for x, y in points]
        # Each label is beside its curve's end, or as near as the others allow.
        lowest = BOTTOM - _LABEL_HEIGHT * (len(series) - len(curves) - 1)
        highest = curves[-1].label_y + _LABEL_HEIGHT if curves else TOP
        label_y = max(min(line[-1][1], lowest), highest)
        curves.append(Curve(cell.column.heading, cell.outcome is not Outcome.PASS, line, label_y))
    x_label = "size" if ladder else "repetition"
    return Plot(title, x_label, ticks(x_range, LEFT, RIGHT), ticks(y_range, BOTTOM, TOP), curves)
