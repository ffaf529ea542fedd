"""A column, or a formula of columns, as it enters a design: a standardised number, or indicators."""

from collections.abc import Callable, Iterable

from bayescli import limits
from bayescli.engine.beliefs.regression.scaling import Ranked
from bayescli.errors import BayesError, UnseenCategory, listed, quoted
from bayescli.lazy import Array, Broadcastable, np
from bayescli.spec.formula import Formula, name_of
from bayescli.spec.labels import Labels
from bayescli.spec.observations import Observations, value_text

Standardise = Callable[[Ranked], tuple[Broadcastable, Broadcastable]]


class Factor:
    name: str
    # Of its rows in the design.
    size: int
    # As people read them: one more unit of a number, or a category in place of the first.
    changes: list[str]

    def rows(self, cases: Observations) -> Array:
        """With a column for each case."""
        raise NotImplementedError

    def in_units(self) -> Array:
        """Each of its rows, in a column, as a constant and then a multiple of each of the `changes`."""
        raise NotImplementedError


class Numeric(Factor):
    size = 1

    def __init__(self, name: str, formula: Formula, rows: Observations, standardise: Standardise) -> None:
        self.name, self.formula, self.changes = name, formula, [name]
        column = Ranked(self.values(rows), rows.weight)
        self.centre, self.spread = map(float, standardise(column))
        if column.values[0] == column.values[-1] or not self.spread > 0:
            raise _constant(name, rows)

    def values(self, cases: Observations) -> Array:
        if name := name_of(self.formula):
            return cases.columns[name]
        from bayescli.engine.rows import numbers_of
        from bayescli.spec.formula_values import evaluated

        values: Array = evaluated(self.formula, {name: numbers_of(cases.columns[name]) for name in self.formula.names})
        for row in np.flatnonzero(~(np.abs(values) <= float(limits.MAGNITUDE)))[:1].tolist():
            where = listed(
                f"{k} is {value_text(v)}" for k, v in cases.predictors(row).items() if k in self.formula.names
            )
            remedy = (
                "Look for a division by 0, or a log of what is not above 0. For a count, log(1 + x) always has a value."
            )
            raise BayesError(f"{quoted(self.name)} has no finite value where {where}", remedy, cases.place(row))
        return values

    def rows(self, cases: Observations) -> Array:
        return ((self.values(cases) - self.centre) / self.spread)[None]

    def in_units(self) -> Array:
        return np.array([[-self.centre], [1.0]]) / self.spread


class Categories(Factor):
    def __init__(self, name: str, rows: Observations, first_is_base: bool) -> None:
        self.name = name
        self.categories = sorted(set(rows.columns[name].tolist()))
        if len(self.categories) == 1:
            raise _constant(name, rows)
        self._base = int(first_is_base)
        self.size = len(self.categories) - self._base
        self.changes = [f"{name}={category}" for category in self.categories[1:]]
        self._labels = Labels(self.categories, "category")
        self._order = {category: code for code, category in enumerate(self.categories)}

    def codes(self, cases: Observations) -> Array:
        cells, codes = cases.columns[self.name].tolist(), {}
        for cell in dict.fromkeys(cells):
            try:
                codes[cell] = self._order[self._labels.require(cell)]
            except BayesError as error:
                found = f"in column {quoted(self.name)}, {error.found}: no row learned from has it"
                raise UnseenCategory(found, error.remedy, cases.place(cells.index(cell))) from None
        return np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))

    def rows(self, cases: Observations) -> Array:
        return np.arange(self._base, len(self.categories))[:, None] == self.codes(cases)

    def in_units(self) -> Array:
        every = np.eye(len(self.categories))
        every[1:, 0] = -1
        return every[:, self._base :]


def _constant(name: str, rows: Observations) -> BayesError:
    if rows.total < 2:
        return too_few_rows(rows, 2, [name])
    what = f"column {quoted(name)}" if name in rows.columns else quoted(name)
    found = f"{what} is constant: it has the same value in every row learned from"
    return BayesError(found, "Remove it from predictors.", rows.origin)


def too_few_rows(rows: Observations, needed: int, predictors: Iterable[str]) -> BayesError:
    found = (
        f"too few rows: {rows.total:,} to learn from, and {listed(predictors) or 'the model'} need at least {needed}"
    )
    return BayesError(found, "Add rows, or use fewer predictors.", rows.origin)
