"""Predictors as a matrix. An interaction has a row for each product of its factors' rows."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import accumulate, chain, pairwise, product
from math import prod
from typing import NamedTuple

from bayescli.engine.beliefs.regression.factors import Categories, Factor, Numeric, Standardise
from bayescli.engine.beliefs.regression.scaling import by_moments
from bayescli.errors import BayesError, counted, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.formula import name_of, names_in
from bayescli.spec.labels import Labels, code_of
from bayescli.spec.numbers import number_text
from bayescli.spec.observations import Observations
from bayescli.spec.regression import effects_of
from bayescli.spec.types import RegressionSpec

Effect = tuple[Factor, ...]
# How many numbers of the matrix to hold at a time.
_AT_ONCE = 2_000_000
# Over the rows within so many spreads of the centre, a number is tangled if others leave less than this share of it.
_BULK, _TANGLED = 10, 0.1


class Units(NamedTuple):
    """The coefficients that people read, from those of the design."""

    names: list[str]
    # A row for each name; and the case where all numbers are 0 and all categories first.
    changes: Array
    origin: Array


class Design:
    """Learned from the training rows alone, and in a way that does not depend on their order."""

    def __init__(
        self,
        spec: RegressionSpec,
        rows: Observations,
        first_category_is_base: bool,
        standardise: Standardise = by_moments,
    ) -> None:
        _check_texts(spec, rows)
        effects = effects_of(spec, rows.columns)
        self.factors: dict[str, Factor] = {}
        for name, formula in (each for effect in effects if len(effect) == 1 for each in effect.items()):
            if name_of(formula) and rows.columns[name].dtype == object:
                self.factors[name] = Categories(name, rows, first_category_is_base)
            else:
                self.factors[name] = Numeric(name, formula, rows, standardise)
        self.effects: list[Effect] = [tuple(map(self.factors.__getitem__, effect)) for effect in effects]
        ends = list(accumulate((prod(each.size for each in effect) for effect in self.effects), initial=0))
        # Where each effect's rows lie.
        self.spans = dict(zip(self.effects, (slice(*pair) for pair in pairwise(ends)), strict=True))
        self.size = ends[-1]
        # By row: the rows that it is now a sum of, and their weights.
        self.untangled: dict[int, tuple[list[int], Array]] = {}
        named = names_in(*(formula for effect in effects for formula in effect.values()))
        numbers = {name: column for name, column in rows.columns.items() if name in named and column.dtype != object}
        self._ranges = {name: (float(column.min()), float(column.max())) for name, column in numbers.items()}

    def matrix(self, cases: Observations, effects: Sequence[Effect] | None = None) -> Array:
        """With a column for each case."""
        effects = self.effects if effects is None else effects
        own = {factor: factor.rows(cases) for factor in dict.fromkeys(chain(*effects))}
        parts = (
            reduce(lambda a, b: (a[:, None] * b).reshape(-1, len(cases)), map(own.__getitem__, each))
            for each in effects
        )
        matrix = np.vstack([np.empty((0, len(cases))), *parts])
        for row, (others, weights) in self.untangled.items():
            matrix[row] = weights @ matrix[others]
        return matrix

    def untangle(self, rows: Observations) -> None:
        """A number that earlier ones nearly give, as year does year^2, is replaced by what they leave of it.

        Otherwise only slopes far outside the prior could show its own effect.
        """
        alike: dict[object, list[int]] = {}
        for effect, span in self.spans.items():
            categories = tuple(factor for factor in effect if isinstance(factor, Categories))
            for i, row in enumerate(range(span.start, span.stop) if len(categories) < len(effect) else ()):
                alike.setdefault((categories, i), []).append(row)
        if all(len(own) < 2 for own in alike.values()):
            return
        weights = np.ones(len(rows)) if rows.weight is None else np.asarray(rows.weight, float)
        squares = {key: np.zeros((len(own), len(own))) for key, own in alike.items()}
        told = dict.fromkeys(alike, 0.0)
        for part in self.in_parts(rows):
            matrix = self.matrix(rows.take(part))
            for key, own in alike.items():
                x = matrix[own]
                bulk = weights[part] * (np.abs(x).max(axis=0) < _BULK) * x.any(axis=0)
                squares[key], told[key] = squares[key] + (x * bulk) @ x.T, told[key] + bulk.sum()
        for key, own in alike.items():
            # Each row of the design as it now is, in terms of those that it began with.
            basis = np.eye(len(own))
            for j in range(1, min(len(own), int(told[key] - 5) // 3)):
                now = basis @ squares[key] @ basis.T
                step = np.append(-np.linalg.lstsq(now[:j, :j], now[:j, j], rcond=None)[0], 1)
                left = step @ now[: j + 1, : j + 1] @ step
                if 1e-14 * now[j, j] < left < _TANGLED * now[j, j]:
                    step /= np.sqrt(left / told[key])
                    self.untangled[own[j]], basis[j] = (own[: j + 1], step), step @ basis[: j + 1]

    def in_parts(self, cases: Observations) -> Iterator[slice]:
        step = max(min(_AT_ONCE // (self.size + 1), 65_536), 2 * self.size)
        return (slice(start, start + step) for start in range(0, len(cases), step))

    def units(self) -> Units:
        """A product of standardised factors is a sum over the raw products of some of them, as R would name those."""
        keys = [frozenset[str]()]
        names = []
        for effect in self.effects:
            for changes in product(*(factor.changes for factor in effect)):
                against = (
                    f" vs {effect[0].categories[0]}" if len(effect) == 1 and isinstance(effect[0], Categories) else ""
                )
                keys.append(frozenset(changes))
                names.append(" * ".join(changes) + against)
        row_of, matrix = {key: row for row, key in enumerate(keys)}, np.zeros((len(keys), self.size))
        for effect, span in self.spans.items():
            rows = [row_of[frozenset(each) - {""}] for each in product(*(["", *factor.changes] for factor in effect))]
            matrix[rows, span] = reduce(np.kron, (factor.in_units() for factor in effect))
        for row, (others, weights) in self.untangled.items():
            matrix[:, row] = matrix[:, others] @ weights
        return Units(names, matrix[1:], matrix[0])

    def outside(self, cases: Observations) -> Iterator[str]:
        for name, (low, high) in self._ranges.items():
            beyond = np.flatnonzero((cases.columns[name] < low) | (cases.columns[name] > high))
            if len(beyond):
                value = number_text(float(cases.columns[name][beyond[0]]))
                more = f" (as it is in {counted(len(beyond) - 1, 'more case')})" if len(beyond) > 1 else ""
                span = f"{number_text(low)} to {number_text(high)}"
                yield f"{cases.place(beyond[0])}: {name} of {value} is outside the range of the data, {span}{more}"

    def triangle(self, rows: Observations, outcome: Array, equalise: bool = False) -> Array:
        """R of the QR factorisation of an intercept, the design and then `outcome`, with each row so many times.

        `equalise` scales the cases to one size instead, which keeps the rank and stops a far one from hiding the rest.
        """
        weights = np.ones(len(rows)) if rows.weight is None else np.asarray(rows.weight, float)
        widest = max((each for each in self.effects if len(each) == 1), key=lambda each: each[0].size, default=None)
        if widest and isinstance(widest[0], Categories) and widest[0].size > 20 and not equalise:
            return self._triangle_within(widest[0], rows, outcome, weights)
        r = np.zeros((self.size + 2, self.size + 2))
        for part in self.in_parts(rows):
            matrix = np.vstack([np.ones(len(outcome[part])), self.matrix(rows.take(part)), outcome[part]])
            matrix *= 1 / np.abs(matrix).max(axis=0) if equalise else np.sqrt(weights[part])
            r = _with_columns(r, matrix)
        return r

    def _triangle_within(self, wide: Categories, rows: Observations, outcome: Array, weights: Array) -> Array:
        """Sums of squares are those between the categories plus those within, and within them no indicator varies."""
        others, codes = [each for each in self.effects if each != (wide,)], wide.codes(rows)
        at = np.setdiff1d(np.arange(self.size + 1), np.arange(self.size)[self.spans[wide,]]) + 1

        def parts() -> Iterator[tuple[slice, Array]]:
            for part in self.in_parts(rows):
                yield part, np.vstack([self.matrix(rows.take(part), others), outcome[part]])

        totals = np.bincount(codes, weights)
        means = np.zeros((len(totals), len(at)))
        for part, matrix in parts():
            np.add.at(means, codes[part], (matrix * weights[part]).T)
        means /= totals[:, None]
        within = np.empty((0, len(at)))
        for part, matrix in parts():
            within = _with_columns(within, (matrix - means[codes[part]].T) * np.sqrt(weights[part]))

        stacked = np.zeros((len(totals) + len(within), self.size + 2))
        between = stacked[: len(totals)]
        between[:, 0], between[:, 1:][:, self.spans[wide,]], between[:, at] = 1, np.eye(len(totals))[:, 1:], means
        between *= np.sqrt(totals)[:, None]
        stacked[len(totals) :, at] = within
        return _with_columns(np.zeros((self.size + 2, self.size + 2)), stacked.T)

    def check_independent(self, r: Array, place: str) -> None:
        """Each predictor must add something to those before it."""
        owners = [effect for effect, span in self.spans.items() for _ in range(span.start, span.stop)]
        for j in range(1, self.size + 1):
            if not abs(r[j, j]) > 1e-7 * np.linalg.norm(r[:, j]):
                weights = np.abs(np.linalg.solve(r[:j, :j], r[:j, j])[1:])
                involved = dict.fromkeys([*(owners[i] for i in np.flatnonzero(weights > 1e-6)), owners[j - 1]])
                names = [quoted(" * ".join(factor.name for factor in effect)) for effect in involved]
                if len(owners[j - 1]) > 1 and any(isinstance(factor, Categories) for factor in owners[j - 1]):
                    found = f"the interaction {names[-1]} cannot be learned: some of its categories have too few rows"
                    raise BayesError(found, "List its columns apart, or merge the rare categories.", place)
                found = f"the predictors {listed(names)} are collinear: one can be worked out from the rest"
                raise BayesError(found, "Remove one of them.", place)


def _with_columns(r: Array, matrix: Array) -> Array:
    """R again, with more cases. They are taken in slices that fit the cache."""
    step = max(4096, 8 * len(matrix))
    parts = [np.linalg.qr(matrix[:, at : at + step].T, mode="r") for at in range(0, matrix.shape[1], step)]
    # numpy's stubs promise a pair whatever the mode.
    return np.asarray(np.linalg.qr(np.vstack([r, *parts]), mode="r"))


def _check_texts(spec: RegressionSpec, rows: Observations) -> None:
    for predictor in (each for each in spec.predictors if each.text not in rows.columns):
        for name, texts in predictor.texts.items():
            present = Labels(sorted(set(rows.columns[name].tolist())), "category")
            for text in (text for text in sorted(texts) if code_of(text) not in map(code_of, present.labels)):
                raise present.unknown(text).at(predictor.place)
