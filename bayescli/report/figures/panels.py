"""What a figure is made of."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.forecast import Forecast
from bayescli.engine.numerics.probability import Number
from bayescli.errors import Note
from bayescli.lazy import Array
from bayescli.results.score import CalibrationBin
from bayescli.spec.types import Scale

PANELS = 6
BARS = 12


class Bars(NamedTuple):
    title: str
    x_label: str
    y_label: str
    categories: Sequence[str]
    series: Mapping[str, Sequence[Number]]


class Curves(NamedTuple):
    title: str
    x_label: str
    y_label: str
    x: Array | list[int]
    series: Mapping[str, Array | list[float]]
    bands: Mapping[str, tuple[list[float], list[float]]] = {}
    # For a few data, the name of each under its point.
    ticks: Sequence[str] = ()


class Spikes(NamedTuple):
    """Probabilities by level, and behind them the densities they were cut from."""

    title: str
    x_label: str
    scale: Scale
    positions: Sequence[float]
    forecasts: Mapping[str, Forecast]
    x: Array
    densities: Mapping[str, Array]


class Reliability(NamedTuple):
    title: str
    series: Mapping[str, Sequence[CalibrationBin]]
    curves: Mapping[str, tuple[list[float], list[float]]]


class Intervals(NamedTuple):
    """A line for each label, the first at the top."""

    title: str
    x_label: str
    legend: str
    labels: Sequence[str]
    centres: Sequence[float]
    ends: Sequence[tuple[float, float]]
    # What each would be from its own data alone.
    raw: Sequence[float]
    # Ratios go on a logarithmic axis, beside 1.
    ratios: bool = False


Panel = Bars | Curves | Spikes | Reliability | Intervals


class Figure(NamedTuple):
    title: str
    panels: Sequence[Panel]


def those_that_fit(panels: list[Panel], note: Note, keep_last: bool = False) -> list[Panel]:
    if len(panels) <= PANELS:
        return panels
    note(f"the plot has room for {PANELS} panels, and leaves the others out")
    return [*panels[: PANELS - 1], panels[-1 if keep_last else PANELS - 1]]
