"""The distribution of one unknown quantity."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise
from math import ceil, copysign, floor, inf, log, log10
from typing import NamedTuple

from bayescli.engine.forecast import log_between
from bayescli.engine.hypotheses import Axis
from bayescli.engine.numerics.column import Column, ExactColumn, LogColumn, probability_of
from bayescli.engine.numerics.probability import Log, Probability
from bayescli.engine.predictive import Known, Predictive
from bayescli.engine.summary import TIE, IntervalKind, Real, Summary, summarise_points
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, np
from bayescli.spec.formula import Formula, Term, named
from bayescli.spec.numbers import number_text
from bayescli.spec.types import UNNAMED, Experiment

_BINS = 12
_FEW_VALUES = 24
_BULK, _CORE = IntervalKind(0.999), IntervalKind(0.95)


class Quantity(NamedTuple):
    """A parameter, or one share of a Dirichlet."""

    parameter: str
    share: str | None = None

    def __str__(self) -> str:
        return self.parameter if self.share is None else f"{self.parameter}.{self.share}"

    @property
    def term(self) -> Formula:
        return named(str(self))


class Bin(NamedTuple):
    label: str
    probability: Probability


class Marginal:
    # Whether it has so few values that each is shown, and no curve through them.
    value_by_value = False
    varies = True

    def summary(self, kind: IntervalKind) -> Summary:
        raise NotImplementedError

    def mean(self) -> Real:
        return self.summary(IntervalKind()).mean

    def histogram(self) -> list[Bin]:
        """Its bulk, in about a dozen bins."""
        raise NotImplementedError

    def bulk(self) -> tuple[float, float]:
        """Nearly all of it, unless its tails are so long that they would hide its shape."""
        (low, high), (start, end) = (map(float, self.summary(kind).interval) for kind in (_BULK, _CORE))
        return (low, high) if high - low <= 2.5 * (end - start) or start == end else (start, end)

    def log_density(self, x: Array) -> Array:
        return np.log(self.density(x))

    def density(self, x: Array) -> Array:
        raise NotImplementedError


class InFamily(Marginal):
    def __init__(self, known: Known) -> None:
        self.known = known
        self._summaries: dict[IntervalKind, Summary] = {}

    def mean(self) -> Real:
        return float(np.ravel(self.known.in_doubles().moments()[0])[0])

    def summary(self, kind: IntervalKind) -> Summary:
        if kind not in self._summaries:
            self._summaries[kind] = self._summary(kind)
        return self._summaries[kind]

    def _summary(self, kind: IntervalKind) -> Summary:
        exact = self.known.family(**self.known.arguments)
        summary = Predictive.of_family(Experiment(UNNAMED, "measurements", (), ()), self.known).mixture.summary(kind)
        mean = exact.moments()[0] if exact.name in ("beta", "gamma", "normal") else summary.mean
        return summary._replace(mean=mean, mode=exact.mode())

    def histogram(self) -> list[Bin]:
        edges = round_edges(*self.bulk())
        if not edges:
            return []
        # A bin holds its lower edge, where one value may have a probability of its own.
        masses, [under], [over] = log_between(self.known.in_doubles(), np.nextafter(edges, -inf)[:, None])
        labels = (f"[{number_text(a)}, {number_text(b)})" for a, b in pairwise(edges))
        first = [Bin(f"under {number_text(edges[0])}", Log(under))] if under > log(0.001) else []
        last = [Bin(f"{number_text(edges[-1])} and over", Log(over))] if over > log(0.001) else []
        return [*first, *map(Bin, labels, map(Log, masses[:, 0])), *last]

    def log_density(self, x: Array) -> Array:
        logs = self.known.in_doubles().log_density(x)
        return np.where(logs < inf, logs, np.nan)

    def density(self, x: Array) -> Array:
        return np.exp(self.log_density(x))


class OnPoints(Marginal):
    # How many of its mean and its sd there are.
    _moments = 2

    def __init__(self, axis: Axis, probabilities: Column) -> None:
        self.axis = axis
        self.probabilities = probabilities
        self.value_by_value = axis.size <= _FEW_VALUES
        self.varies = axis.size > 1

    @classmethod
    def certain(cls, value: Term) -> "OnPoints":
        assert isinstance(value, Fraction)
        return cls(Axis([value]), ExactColumn([1], 1))

    @classmethod
    def of(cls, values: Sequence[Fraction] | Array, probabilities: Column) -> "OnPoints":
        """A value may come more than once."""
        x = np.asarray(values, float)
        order = np.argsort(x, kind="stable")
        # Values that differ only by rounding are one value.
        starts = np.flatnonzero(np.append(True, np.diff(x[order]) > 1e-13 * np.abs(x[order][1:])))
        axis = Axis([values[i] for i in order[starts]] if isinstance(values, Sequence) else x[order[starts]])
        if isinstance(probabilities, ExactColumn):
            sums = np.add.reduceat(np.array(probabilities.numerators, object)[order], starts)
            return cls(axis, ExactColumn(sums.tolist(), probabilities.denominator))
        return cls(axis, LogColumn(np.logaddexp.reduceat(probabilities.logs[order], starts)))

    def summary(self, kind: IntervalKind) -> Summary:
        x = self.axis.doubles
        if self.axis.rational:
            found = summarise_points(x, self.probabilities, kind, self.axis.value)
        else:
            found = summarise_points(x, self.probabilities.in_logs, kind, lambda i: float(x[i]))
        if self._moments < 2:
            return found._replace(mean=found.mean if self._moments else copysign(inf, found.mean), sd=inf)
        return found

    def cut_off(self, x: Array, logs: Array, last: Array) -> "OnPoints":
        """`last` marks where the list of an endless count stops. A moment that has not settled by then is infinite."""
        terms = (logs + power * np.log(np.abs(x)) for power in (1, 2))
        self._moments = sum(not log_sum(each[last]) - log_sum(each) > log(1e-6) for each in terms)
        return self

    def histogram(self) -> list[Bin]:
        bands = self.bands(_FEW_VALUES if self.value_by_value else _BINS + 2)
        return [Bin(label, probability_of(self.probabilities, rows)) for label, rows in bands.items()]

    def bands(self, most: int) -> dict[str, Array]:
        """All its points in at most so many runs, which are fine over its bulk. Each is named by its first and last."""
        order = np.argsort(self.axis.doubles, kind="stable")
        x, bounds = self.axis.doubles[order], list(range(len(order) + 1))
        if len(x) > most:
            low, high = self.bulk()
            start, stop = int(np.searchsorted(x, low)), int(np.searchsorted(x, high, side="right"))
            bounds, bins = sorted({0, *range(start, min(stop, start + most) + 1), len(x)}), most
            while len(bounds) > most + 1:
                inner = np.searchsorted(x, round_edges(low, high, bins)[1:-1] if bins > 1 else (low + high) / 2)
                bounds, bins = sorted({0, *np.ravel(inner).tolist(), len(x)}), bins - 1
        spacing = float(np.diff(x).min(initial=inf))
        ends = ([self._text(int(order[i]), spacing) for i in (first, end - 1)] for first, end in pairwise(bounds))
        return {" to ".join(dict.fromkeys(own)): order[a:b] for own, (a, b) in zip(ends, pairwise(bounds), strict=True)}

    def _text(self, position: int, spacing: float) -> str:
        """A fraction such as 217/333 is rounded, to where it still differs from its neighbours."""
        value = self.axis.value(position) if self.axis.rational else float(self.axis.doubles[position])
        if (len(text := number_text(value)) <= (4 if "/" in text else 10)) or not 0 < spacing < inf:
            return text
        return number_text(round(float(value), max(-floor(log10(spacing)), 0) + (self.axis.size < 100)))

    def log_density(self, x: Array) -> Array:
        order = np.argsort(self.axis.doubles, kind="stable")
        values = self.axis.doubles[order]
        return np.interp(
            x, values, np.maximum(self.probabilities.logs[order], -1e300) - np.log(np.gradient(values)), -inf, -inf
        )

    def density(self, x: Array) -> Array:
        """The masses, spread over the spacing of the points."""
        order = np.argsort(self.axis.doubles, kind="stable")
        values = self.axis.doubles[order]
        return np.interp(x, values, np.exp(self.probabilities.logs)[order] / np.gradient(values), 0, 0)


def round_edges(low: float, high: float, bins: int = _BINS) -> list[float]:
    if not high - low > 1e-12 * max(abs(low), abs(high), 1e-280):
        return []
    least = Fraction(high - low) / bins
    power = Fraction(10) ** floor(log10(least))
    width = next(power * k for k in (1, 2, 5, 10) if power * k >= least * (1 - TIE))
    first, last = floor(Fraction(low) / width + TIE), ceil(Fraction(high) / width - TIE)
    return [float(i * width) for i in range(first, last + 1)]


def scaled_likelihood(prior: Marginal, posterior: Marginal, x: Array) -> tuple[Array, Array] | None:
    """The posterior over the prior, with an area of 1, at points that also cover its peak if that is near these."""

    def shape(at: Array) -> Array:
        before = prior.log_density(at)
        logs = np.where(before > -600, posterior.log_density(at) - before, np.nan)
        return np.exp(logs - np.nanmax(logs, initial=-inf))

    wider = np.linspace(x[0] - np.ptp(x), x[-1] + np.ptp(x), 300)
    high = wider[shape(wider) > 0.02]
    if len(high) and wider[0] < high[0] and high[-1] < wider[-1]:
        x = np.linspace(min(x[0], high[0]), max(x[-1], high[-1]), 2 * len(x))
    heights = shape(x)
    area = float(np.nanmean(heights)) * np.ptp(x) if np.isfinite(heights).any() else 0
    return (x, heights / area) if area > 0 else None
