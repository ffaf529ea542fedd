"""The centre and spread of a column of numbers."""

from bayescli.lazy import Array, Broadcastable, np

NORMAL_IQR = 1.349


class Ranked:
    """Values in order, each perhaps seen many times."""

    def __init__(self, values: Array, weights: Array | None = None) -> None:
        order = None if weights is None else np.argsort(values)
        self.values = np.sort(values) if order is None else values[order]
        self.weights = None if weights is None else weights[order]
        self._ends = None if self.weights is None else np.cumsum(self.weights)
        self.size = len(values) if weights is None else int(weights.sum())

    def quantile(self, share: float, without: Array | None = None) -> Broadcastable:
        """Interpolated between neighbours, or that of the rest for each value left out; 0 if there are no values."""
        size = self.size - (without is not None)
        if size < 1:
            return 0.0 if without is None else np.zeros(len(without))
        index, fraction = divmod(share * (size - 1), 1)
        ends = int(index), min(int(index) + 1, size - 1)
        below, above = (self._at(rank if without is None else rank + (self._at(rank) >= without)) for rank in ends)
        return below + fraction * (above - below)

    def count_equal(self, values: Array) -> Array:
        first, end = np.searchsorted(self.values, values, "left"), np.searchsorted(self.values, values, "right")
        before = np.arange(self.size + 1) if self._ends is None else np.append(0, self._ends)
        return before[end] - before[first]

    def _at(self, rank: int | Array) -> Array:
        return self.values[rank if self._ends is None else np.searchsorted(self._ends, rank, "right")]


def by_moments(column: Ranked) -> tuple[Broadcastable, Broadcastable]:
    mean = np.average(column.values, weights=column.weights)
    return mean, np.sqrt(np.average((column.values - mean) ** 2, weights=column.weights))


def by_quartiles(column: Ranked, without: Array | None = None) -> tuple[Broadcastable, Broadcastable]:
    """The median and IQR / 1.349, which a far row cannot move; or those of the rest, for each value left out.

    Where the IQR is 0, the spread is the median distance from the median of the values that differ from it.
    """
    low, centre, high = (column.quantile(share, without) for share in (0.25, 0.5, 0.75))
    spread = (high - low) / NORMAL_IQR
    if np.all(spread > 0):
        return centre, spread
    median = column.quantile(0.5)
    differ = column.values != median
    distances = Ranked(
        np.abs(column.values[differ] - median), None if column.weights is None else column.weights[differ]
    )
    distance = distances.quantile(0.5)
    if without is not None:
        distance = np.where(without == median, distance, distances.quantile(0.5, np.abs(without - median)))
    return centre, np.where(spread > 0, spread, distance)


def count_off_centre(column: Ranked, centre: Array, without: Array) -> Array:
    """For each value left out, how many of the rest differ from their centre."""
    return column.size - column.count_equal(centre) - (without != centre)
