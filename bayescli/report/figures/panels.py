"""What a figure is made of."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.forecast import Forecast
from bayescli.engine.numerics.probability import Number
from bayescli.errors import BayesError, Note
from bayescli.lazy import Array
from bayescli.results.score import CalibrationBin
from bayescli.spec.labels import Labels
from bayescli.spec.types import Scale

PANELS = 6
BARS = 12
LIKELIHOOD = "scaled likelihood"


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
    # Under the last curve: what is shaded, and at which of the points.
    shaded: tuple[tuple[str | Number, ...], Array] | None = None
    # The priors of some of the series.
    behind: Mapping[str, Array] = {}


class Surface(NamedTuple):
    """Over two parameters, with a row of heights for each `y`."""

    title: str
    x_label: str
    y_label: str
    x: Array
    y: Array
    heights: Array
    # Whether they are the probabilities of listed points, and no density.
    listed: bool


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


Panel = Bars | Curves | Spikes | Reliability | Intervals | Surface


class Figure(NamedTuple):
    title: str
    panels: Sequence[Panel]
    # What --panel calls each; by default, its title. Those that are `spare` are drawn only when they are asked for.
    names: Sequence[str] = ()
    spare: Collection[str] = ()

    def fitted(self, note: Note) -> "Figure":
        panels = [panel for name, panel in self._named() if name not in self.spare]
        if len(panels) > PANELS:
            note(f"the plot has room for {PANELS} panels, and leaves the others out")
            panels = [*panels[: PANELS - 1], panels[-1 if "trace" in self.names else PANELS - 1]]
        return Figure(self.title, panels)

    def only(self, name: str) -> "Figure":
        """By its name, or else its number."""
        named = dict(self._named())
        names = Labels(named, "panel")
        if not names.find(name) and name in map(str, range(1, len(self.panels) + 1)):
            return Figure(self.title, [self.panels[int(name) - 1]])
        try:
            return Figure(self.title, [named[names.require(name)]])
        except BayesError as error:
            raise error.at("--panel") from None

    def _named(self) -> Iterator[tuple[str, Panel]]:
        return zip(self.names or [panel.title for panel in self.panels], self.panels, strict=True)
