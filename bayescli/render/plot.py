"""A figure as PNG, SVG or PDF, sized and lettered for a slide."""

import io
import logging
import textwrap
import threading
import warnings
from collections.abc import Sequence
from itertools import cycle
from math import isfinite
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, MaxNLocator

from bayescli.engine.numerics.probability import Number
from bayescli.errors import Note
from bayescli.lazy import Array, np
from bayescli.render.numbers import Style, number_text
from bayescli.render.text import visible
from bayescli.report.figures.panels import (
    LIKELIHOOD,
    Bars,
    Curves,
    Figure,
    Intervals,
    Panel,
    Reliability,
    Spikes,
    Surface,
)

# Okabe and Ito's palette for colour-blind readers. Markers and dashes repeat what it says.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#000000")
_MARKERS, _DASHES = "osD^vP", ("-", "--", "-.", ":")
_GREY, _LEAK = "#A6A6A6", "#D55E00"
_SETTINGS: Any = {
    "font.size": 13,
    "axes.titlesize": 15,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 12,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "svg.hashsalt": "bayes",
}
# While a figure is made these settings stand in for the program's own, which all threads share.
# Up to this many intervals each have their name, and the figure grows to hold them.
_NAMED = 60
_ONE_AT_A_TIME = threading.RLock()


class _Canvas(Canvas):
    def _repr_png_(self) -> bytes:
        """A notebook shows it even where pyplot was never imported."""
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=80)
        return image.getvalue()


def drawn(figure: Figure, style: Style) -> Canvas:
    count = len(figure.panels)
    across = 2 if count == 4 else min(count, 3)
    down = -(-count // across)
    names = max((len(each.labels) for each in figure.panels if isinstance(each, Intervals)), default=0)
    height = max(5.2 if down == 1 else 9, down * (2 + names / 6) * (names <= _NAMED))
    with _ONE_AT_A_TIME, mpl.rc_context(_SETTINGS):
        canvas = _Canvas(((8.5, 13, 15)[across - 1], height), layout="constrained")
        if figure.title:
            canvas.suptitle(_text(figure.title, 30 * across + 20), fontsize=18, fontweight="bold")
        painter = _Painter(style._replace(digits=style.digits or 3), 120 // (across + 1))
        for i, panel in enumerate(figure.panels, 1):
            painter.draw(canvas.add_subplot(down, across, i), panel)
        painter.share(canvas)
    return canvas


def render(figure: Figure, kind: str, style: Style, note: Note) -> bytes:
    """For the command, which has the process to itself."""
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    image = io.BytesIO()
    with mpl.rc_context(_SETTINGS), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(kind)
        drawn(figure, style).savefig(image, format=kind, dpi=120, metadata=undated)
    if any("missing from" in str(warning.message) for warning in caught):
        note("the plot's font lacks some characters in the labels; set font.family in a matplotlibrc file")
    return image.getvalue()


def _text(text: str, width: int) -> str:
    return "\n".join(textwrap.wrap(visible(text), width, max_lines=4, placeholder=" ...", break_on_hyphens=False))


def _columns_for(names: Sequence[str], letters: float) -> int:
    """The most that a legend can have in this width."""
    for columns in range(len(names), 1, -1):
        if sum(max(map(len, own)) + 5 for own in np.array_split(names, columns)) <= letters:
            return columns
    return 1


def _ceiling(panel: Curves) -> float | None:
    """A density that is infinite at an edge would flatten all the rest."""
    x = np.asarray(panel.x)
    inside = (x > x[0] + np.ptp(x) / 100) & (x < x[-1] - np.ptp(x) / 100)
    heights = np.nan_to_num(np.array([0 * x, *panel.series.values(), *panel.behind.values()]))
    top = 1.5 * heights[:, inside].max(initial=0)
    return float(top) if 0 < top < heights.max() else None


def _colours(names: Sequence[str]) -> list[str]:
    """A prior is grey beside its posterior, and a likelihood orange."""
    if LIKELIHOOD in names:
        return [_GREY, _COLOURS[1], _COLOURS[0]]
    colours = cycle(_COLOURS)
    return [_GREY if name.startswith("prior") and len(names) == 2 else next(colours) for name in names]


class _Painter:
    def __init__(self, style: Style, letters: int) -> None:
        self.style = style
        self.letters = letters
        # Panels of spikes are there to be compared, so they share a legend and a scale.
        self.spike_legend: dict[str, Any] = {}
        self.spike_axes: list[Any] = []

    def share(self, canvas: Canvas) -> None:
        if self.spike_axes:
            names = [_text(name, 24) for name in self.spike_legend]
            columns = max(int(canvas.get_figwidth() * 9) // (max(map(len, names)) + 3), 1)
            canvas.legend(list(self.spike_legend.values()), names, loc="outside lower center", ncols=columns)
        top = max((axes.get_ylim()[1] for axes in self.spike_axes), default=0)
        for axes in self.spike_axes:
            axes.set_ylim(0, top)

    def draw(self, axes: Any, panel: Panel) -> None:
        axes.set_title(_text(panel.title, self.letters))
        if isinstance(panel, Bars):
            self._bars(axes, panel)
        elif isinstance(panel, Curves):
            self._curves(axes, panel)
        elif isinstance(panel, Intervals):
            self._intervals(axes, panel)
        elif isinstance(panel, Surface):
            self._surface(axes, panel)
        elif isinstance(panel, Spikes):
            self._spikes(axes, panel)
        else:
            self._reliability(axes, panel)

    def _number(self, value: Number) -> str:
        return number_text(value, self.style)

    def _finish(self, axes: Any, x_label: str, y_label: str, legend: dict[str, Any]) -> None:
        axes.set_xlabel(_text(x_label, self.letters))
        axes.set_ylabel(y_label)
        if len(legend) > 1:
            names = [_text(name, 24) for name in legend]
            columns = _columns_for(names, self.letters * 1.4)
            # Between the title and the axes, where nothing is drawn.
            spacing = {"columnspacing": 1, "handlelength": 1.6, "borderaxespad": 0.2}
            axes.legend(
                list(legend.values()), names, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns, **spacing
            )
            axes.set_title(axes.get_title(), pad=14 + 18 * -(-len(names) // columns))

    def _label_ticks(self, axes: Any, positions: Sequence[float] | Array, labels: Sequence[str]) -> None:
        every = -(-len(labels) // 15)
        positions, labels = positions[::every], labels[::every]
        room = self.letters // len(labels)
        if max(len(word) for label in labels for word in label.split() or [""]) <= room + 1:
            axes.set_xticks(positions, [_text(label, room + 1) for label in labels])
        else:
            axes.set_xticks(
                positions, [_text(label, 22) for label in labels], rotation=45, ha="right", rotation_mode="anchor"
            )

    def _intervals(self, axes: Any, panel: Intervals) -> None:
        size = len(panel.labels)
        rows, mark, dense = np.arange(size), 8 if size <= 20 else 4 if size <= 100 else 1, size > 2000
        line = axes.hlines(rows, *np.array(panel.ends).T, color=_COLOURS[0], linewidth=mark / 3.5, rasterized=dense)
        [dots] = axes.plot(panel.centres, rows, "o", color=_COLOURS[0], markersize=mark, rasterized=dense)
        legend = {panel.legend: (line, dots)}
        if panel.raw:
            legend["raw"] = axes.plot(panel.raw, rows, "x", color=_LEAK, markersize=mark, rasterized=dense)[0]
        if panel.ratios:
            axes.set_xscale("log")
            axes.axvline(1, color=_GREY, linestyle=":")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("")
            if np.ptp(np.log10(axes.get_xlim())) < 2:
                axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        every = 1 if size <= _NAMED else -(-size // 20)
        axes.set_yticks(
            rows[::every], [_text(label, 20) for label in panel.labels[::every]], fontsize=13 if size <= 12 else 10
        )
        axes.set_ylim(size - 0.4, -0.6)
        axes.set_xlabel(_text(panel.x_label, self.letters))
        axes.legend(
            list(legend.values()),
            list(legend),
            loc="upper center",
            bbox_to_anchor=(0.5, -0.13 if every > 1 else -min(0.13, 2.6 / size)),
            ncols=2,
        )

    def _bars(self, axes: Any, panel: Bars) -> None:
        x, width = np.arange(len(panel.categories)), 0.8 / len(panel.series)
        legend = {}
        for i, ((name, values), colour) in enumerate(
            zip(panel.series.items(), _colours(list(panel.series)), strict=True)
        ):
            legend[name] = axes.bar(x + (i + 0.5) * width - 0.4, list(map(float, values)), width, color=colour)
        texts = {name: list(map(self._number, values)) for name, values in panel.series.items()}
        longest = max(len(text) for each in texts.values() for text in each)
        for name in texts if len(x) * len(texts) * longest <= 1.15 * self.letters else ():
            axes.bar_label(legend[name], texts[name], fontsize=11, padding=2)
        axes.margins(y=0.08)
        axes.axhline(0, color="black", linewidth=0.8)
        self._label_ticks(axes, x.tolist(), panel.categories)
        self._finish(axes, panel.x_label, panel.y_label, legend)

    def _curves(self, axes: Any, panel: Curves) -> None:
        legend = {}
        looks = zip(panel.series.items(), _colours(list(panel.series)), cycle(_MARKERS), cycle(_DASHES), strict=False)
        for (name, y), colour, marker, dash in looks:
            dash = "--" if colour == _GREY else "-" if name.startswith("posterior") else dash
            dash = "-" if panel.behind else "-." if name == LIKELIHOOD else dash
            marker = marker if len(panel.x) <= 25 else ""
            [legend[name]] = axes.plot(
                panel.x, y, color=colour, linestyle=dash, marker=marker, linewidth=2.4, zorder=2 + (name == LIKELIHOOD)
            )
            if name in panel.behind:
                axes.plot(panel.x, panel.behind[name], color=colour, linestyle=":", linewidth=1.5)
            if name in panel.bands:
                axes.fill_between(panel.x, *panel.bands[name], color=colour, alpha=0.18, linewidth=0)
        if panel.behind:
            legend["their priors"] = Line2D([], [], color="black", linestyle=":", linewidth=1.5)
        if panel.shaded:
            words, where = panel.shaded
            label = "".join(each if isinstance(each, str) else self._number(each) for each in words)
            legend[label] = axes.fill_between(panel.x, y, where=where, color=colour, alpha=0.25, linewidth=0)
        if not panel.bands and not any(np.nanmin([0, *y]) < 0 for y in panel.series.values()):
            axes.set_ylim(0, _ceiling(panel) if panel.y_label == "density" else None)
        if panel.ticks:
            self._label_ticks(axes, panel.x, panel.ticks)
        else:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=isinstance(panel.x, list), steps=[1, 2, 5, 10]))
        alone = f"{_text(next(iter(legend)), 20)}: " if panel.bands and len(legend) == 1 else ""
        self._finish(axes, panel.x_label, alone + panel.y_label, legend)

    def _surface(self, axes: Any, panel: Surface) -> None:
        if panel.listed:
            mesh = axes.pcolormesh(panel.x, panel.y, panel.heights, cmap="Blues", shading="nearest", rasterized=True)
            axes.figure.colorbar(mesh, ax=axes, label="probability")
        else:
            axes.contourf(panel.x, panel.y, panel.heights, np.linspace(0.05, 1, 9), cmap="Blues")
            axes.contour(panel.x, panel.y, panel.heights, [0.05], colors=_COLOURS[0], linewidths=0.8)
        axes.xaxis.set_major_locator(MaxNLocator(5))
        self._finish(axes, panel.x_label, _text(panel.y_label, 30), {})

    def _spikes(self, axes: Any, panel: Spikes) -> None:
        names, scale = list(panel.forecasts), panel.scale
        colours = dict(zip(names, _colours(names), strict=True))
        span = panel.x[-1] - panel.x[0]
        gap = min(0.46 * np.diff(panel.positions).min(initial=span) / len(names), span / 24)
        # The end levels lie on the outer cuts; their spikes move inward, so that none seems to leak.
        centres = np.clip(
            panel.positions, scale.edges[0] + gap * len(names) / 2, scale.edges[-1] - gap * len(names) / 2
        )
        for edge in filter(isfinite, scale.edges[:: -(-len(scale.edges) // 60)]):
            cut = axes.axvline(edge, color=_GREY, linestyle=":", linewidth=1.2)
        legend: dict[str, Any] = {}
        for i, (name, marker) in enumerate(zip(names, cycle(_MARKERS), strict=False)):
            x, p = (
                centres + (i - (len(names) - 1) / 2) * gap,
                panel.forecasts[name].probabilities.doubles(),
            )
            axes.vlines(x, 0, p, color=colours[name], linewidth=4 if len(x) < 30 else 1)
            [legend[name]] = axes.plot(
                x, p, marker, color=colours[name], markersize=9 if len(x) < 30 else 3, clip_on=False
            )
            for at, value in zip(x, p, strict=True) if len(x) * len(names) <= self.letters / 2.5 else ():
                if value >= 0.01:
                    text = number_text(value, self.style._replace(digits=max((self.style.digits or 3) - 1, 1)))
                    placing = {"textcoords": "offset points", "ha": "center", "rotation": 90 * (len(names) > 1)}
                    axes.annotate(text, (at, value), (0, 8), fontsize=11, **placing)
        axes.set_ylim(0, max(axes.get_ylim()[1] * 1.12, 0.01))
        axes.set_xlim(panel.x[0], panel.x[-1])
        if panel.densities:
            legend |= self._densities(axes, panel, colours)
        if any(map(isfinite, scale.edges)):
            legend["cuts"] = cut
        self._label_ticks(axes, panel.positions, scale.labels)
        self._finish(axes, panel.x_label, "probability", {})
        self.spike_legend |= legend
        self.spike_axes.append(axes)

    def _densities(self, axes: Any, panel: Spikes, colours: dict[str, str]) -> dict[str, Any]:
        """Behind the spikes and on an axis of their own, since a density is not a probability."""
        behind, x, edges = axes.twinx(), panel.x, panel.scale.edges
        behind.spines.right.set_visible(True)
        behind.set_ylabel("density", color="#555555")
        axes.set_zorder(behind.get_zorder() + 1)
        axes.patch.set_visible(False)
        legend = {}
        for name, density in panel.densities.items():
            [line] = behind.plot(x, density, color=colours[name], alpha=0.55, linewidth=1.8)
            legend[f"{name} density" if len(panel.densities) == 1 else "density"] = line
            for tail in (x <= edges[0], x >= edges[-1]):
                behind.fill_between(x, density, where=tail, facecolor=_LEAK, alpha=0.4, hatch="///", linewidth=0)
        behind.set_ylim(0, behind.get_ylim()[1] * 1.05)
        leakage = panel.forecasts[name].leakage
        if leakage and leakage.total:
            legend["leakage"] = Patch(facecolor=_LEAK, alpha=0.4, hatch="///")
            for side, mass, at, align in (
                ("below", leakage.below, 0.01, "left"),
                ("above", leakage.above, 0.99, "right"),
            ):
                if float(mass) >= 0.001:
                    text = f"{self._number(mass)}\nleaks\n{side}"
                    axes.text(at, 0.78, text, transform=axes.transAxes, ha=align, color=_LEAK, fontweight="bold")
        return legend

    def _reliability(self, axes: Any, panel: Reliability) -> None:
        legend = {"perfect": axes.plot([0, 1], [0, 1], color=_GREY, linestyle="--")[0]}
        looks = zip(panel.series.items(), cycle(_COLOURS), cycle(_MARKERS), cycle(_DASHES), strict=False)
        for (name, bins), colour, marker, dash in looks:
            if name not in panel.curves or len(panel.series) == 1:
                observed = np.array([each.observed for each in bins])
                spans = np.abs(np.array([each.interval for each in bins]).T - observed)
                look = {"color": colour, "marker": marker, "alpha": 0.45 if name in panel.curves else 1}
                legend[name] = axes.errorbar(
                    [each.stated for each in bins], observed, spans, linestyle="", capsize=3, **look
                )
            if name in panel.curves:
                x, y = panel.curves[name]
                [legend[name]] = axes.plot(
                    x, y, color=colour, linestyle=dash, linewidth=2.4, marker=marker * (x[0] == x[-1])
                )
        axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
        self._finish(axes, "stated probability", "observed frequency", legend)
