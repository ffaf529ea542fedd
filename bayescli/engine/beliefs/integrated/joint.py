"""The joint distribution of some parameters: their prior times what was observed, over its integral."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import cached_property, partial
from math import inf, log, nan

from bayescli import limits
from bayescli.engine.beliefs.base import Improper
from bayescli.engine.beliefs.integrated.factors import Factor
from bayescli.engine.beliefs.integrated.variables import Continuous, Variable
from bayescli.engine.numerics import pilot
from bayescli.engine.numerics.integral import TOLERANCES, Edge, Integral, Points, Quadrature
from bayescli.engine.numerics.mesh import Coordinates
from bayescli.engine.numerics.refine import Integrand
from bayescli.engine.predictive import Known
from bayescli.engine.rows import Values
from bayescli.errors import BayesError, Inaccurate, listed, quoted
from bayescli.families.functions import log_sum
from bayescli.lazy import Array, np
from bayescli.spec.formula import Formula, Term
from bayescli.spec.formula_values import evaluated
from bayescli.spec.types import Distribution, Parameter

# From a vector of values for each parameter, a row of logarithms for each of several functions.
Functions = Callable[[Values], Array]

MOST_INTEGRATED = len(TOLERANCES) - 1
SAMPLED = 0.005
# With more than this share far out, what lies further still, beyond doubles, could matter.
_FAR_SHARE = log(1e-5)
_DRAWS = (2000, 2000, 4000, 20_000, 200_000)


class Joint:
    def __init__(self, variables: Sequence[Variable], factors: Sequence[Factor] = (), aim: float = 0.0) -> None:
        """Parents come before their children. `aim` is the error of the factors, if they have one."""
        self._aim = aim
        self.variables = variables
        self.factors = factors
        self.names = [each.name for each in variables]
        self.continuous = sum(isinstance(each, Continuous) for each in variables)
        self.tolerance = TOLERANCES[self.continuous] if self.continuous <= MOST_INTEGRATED else SAMPLED
        self.tolerance = max(self.tolerance, 10 * aim)
        if self.continuous > limits.TIED_PARAMETERS:
            found = f"more than {limits.TIED_PARAMETERS} continuous parameters are tied together"
            found += f": {listed(map(quoted, self.names))}"
            raise BayesError(found, "Fix some of them, or split the model.", variables[0].parameter.place)

    @classmethod
    def of_one(cls, name: str, known: Known) -> Joint:
        prior = Distribution(known.family, {key: Fraction(value) for key, value in known.arguments.items()})
        return cls([Continuous(Parameter(name, None, prior, ""), {})])

    @classmethod
    def of_all(cls, parts: Sequence[Joint]) -> Joint:
        if len(parts) == 1:
            return parts[0]
        return cls([v for part in parts for v in part.variables], [f for part in parts for f in part.factors])

    @property
    def known(self) -> Known | None:
        """If it is one parameter with a family as its distribution."""
        parameter = self.variables[0].parameter
        if self.factors or len(self.variables) > 1 or not parameter.continuous or parameter[4:] != (None, None):
            return None
        return Known(*parameter.prior[:2]) if isinstance(parameter.prior, Distribution) else None

    @property
    def proper(self) -> bool:
        return all(each.proper for each in self.variables) or (bool(self.factors) and self._integral is not None)

    @property
    def log_total(self) -> float:
        """NaN if it is improper."""
        return nan if not self.proper else self.integral.log_total if self.factors else 0.0

    @property
    def integral(self) -> Integral:
        if not self.proper or self._integral is None:
            vague = [each for each in self.variables if not each.proper]
            raise Improper([each.name for each in vague], vague[0].parameter.place)
        return self._integral

    def log_area(self) -> float | None:
        """What its density integrates to, even if its prior is not yet known to be proper; None if that is infinite."""
        return None if self._integral is None else self._integral.log_total

    def log_averages(
        self, functions: Functions, edges: Iterable[Term] = (), floor: float = -inf, aim: float = 0.0
    ) -> Array:
        return self.integral.log_averages(self.integrand(functions), self.edges(edges), floor, aim)

    def points(
        self, functions: Functions | None = None, edges: Iterable[Term] = (), floor: float = -inf
    ) -> tuple[Values, Array]:
        """Values with the logarithms of their probabilities, which give the average of each function."""
        return self.flattened(
            self.integral.points(functions and self.integrand(functions), self.edges(edges), floor=floor)
        )

    @cached_property
    def draws(self) -> Values:
        """Points spread as it is, for first guesses."""
        values, logs = self.points()
        weights = np.cumsum(np.exp(logs))
        size = _DRAWS[min(self.continuous, MOST_INTEGRATED + 1)]
        picked = np.searchsorted(weights, (np.arange(size) + 0.5) / size * weights[-1])
        return {name: column[picked] for name, column in values.items()}

    def draw(self, random: np.random.Generator) -> dict[str, float]:
        """One of the integral's points, moved by Metropolis's steps so that it may lie anywhere between them."""
        points = self.integral.points(None, [])
        every = np.array([np.broadcast_to(each, points.logs.shape).ravel() for each in points.at], float)
        weights = np.exp(points.logs.ravel() - points.logs.max())
        some = every[:, random.choice(len(weights), 200, p=weights / weights.sum())]
        moves = np.array([isinstance(each, Continuous) for each in self.variables])
        at, step = (
            some[:, :1],
            (np.subtract(*np.quantile(some, [0.75, 0.25], axis=1)) * moves / (1 + self.continuous))[:, None],
        )
        here = self.log_density(at)[0]
        for _ in range(40):
            trial = at + step * random.standard_normal(at.shape)
            there = self.log_density(trial)[0]
            if np.log(random.random()) < there - here:
                at, here = trial, there
        return {name: float(value[0]) for name, value in self.values(at).items()}

    def flattened(self, points: Points) -> tuple[Values, Array]:
        kept = points.logs > -inf
        return {k: np.broadcast_to(x, kept.shape)[kept] for k, x in self.values(points.at).items()}, points.logs[kept]

    def is_far(self, points: Points, followed: bool = False) -> Array:
        far = np.zeros(points.logs.shape, bool)
        for variable, y in zip(self.variables, points.at, strict=True):
            if isinstance(variable, Continuous):
                far |= variable.is_far(y, followed)
        return far

    def values(self, at: Coordinates | Array) -> dict[str, Array]:
        return {each.name: each.value(y) for each, y in zip(self.variables, at, strict=True)}

    def integrand(self, functions: Functions) -> Integrand:
        def of_coordinates(at: Coordinates) -> Array:
            shape = np.broadcast_shapes(*map(np.shape, at))
            return functions(_as_vectors(self.values(at), shape)).reshape(-1, *shape)

        return of_coordinates

    def edges(self, terms: Iterable[Term]) -> list[Edge]:
        """Those with the same names are looked for together."""
        by_names: dict[frozenset[str], list[Formula]] = {}
        for term in dict.fromkeys(terms):
            if isinstance(term, Formula) and term.names:
                by_names.setdefault(term.names, []).append(term)
        return [Edge(frozenset(map(self.names.index, k)), partial(self._regime, own)) for k, own in by_names.items()]

    def log_density(self, at: Coordinates | Array) -> Array:
        values, shape = self.values(at), np.broadcast_shapes(*map(np.shape, at))
        logs = sum((each.log_prior(y, values) for each, y in zip(self.variables, at, strict=True)), np.zeros(shape))
        vectors = _as_vectors(values, shape) if self.factors else {}
        return sum((factor.logs(vectors).reshape(shape) for factor in self.factors), logs)

    @cached_property
    def guess(self) -> pilot.Shape:
        values: dict[str, Array] = {}
        guesses = []
        for each in self.variables:
            guesses.append(each.guess(values))
            values[each.name] = each.value(np.array(guesses[-1][0]))
        return pilot.independent(*np.array(guesses, float).T)

    def _regime(self, terms: list[Formula], at: Coordinates) -> Array:
        values = {
            each.name: each.value(y) for each, y in zip(self.variables, at, strict=True) if each.name in terms[0].names
        }
        return np.asarray(sum(np.sqrt(2 + i) * evaluated(term, values) for i, term in enumerate(terms)))

    def _log_density_inside(self, points: Array) -> Array:
        low, high = np.array([each.coordinate[:2] for each in self.variables]).T[:, :, None]
        inside = ((points >= low) & (points < high)).all(axis=0)
        return np.where(inside, self.log_density(np.clip(points, low, high)), -inf)

    @cached_property
    def _integral(self) -> Integral | None:
        """None if it is improper."""
        proper, shape = all(each.proper for each in self.variables), self.guess
        sampled = self.continuous > MOST_INTEGRATED
        if sampled or self.factors or any(each.parameter.parents or not each.proper for each in self.variables):
            shape = pilot.located(self._log_density_inside, shape, 4000 if sampled else 200 * self.continuous + 200)
        if not proper and self._fails_to_fall(shape):
            return None
        try:
            integral = self._sampled(shape) if sampled else self._quadrature(shape)
            if not proper and self._is_mostly_far(integral.points(rough=True)):
                return None
            if integral.log_total > -inf and self._is_mostly_far(integral.points()):
                raise Inaccurate(self.tolerance)
        except Inaccurate:
            if proper:
                raise
            return None
        if self.continuous == MOST_INTEGRATED and self.factors and integral.log_total > -inf:
            self._check_for_other_peaks(integral.points(), shape)
        if inf > abs(integral.log_total) > 1e11:
            found = "these data are so many, or so improbable, that rounding would decide the answer"
            raise BayesError(found, "Check their units and the model's spread. For so many, use a closed form.")
        return integral

    def _check_for_other_peaks(self, points: Points, shape: pilot.Shape) -> None:
        """A pilot's cloud can settle on one of several peaks. Others must not find a high one that was missed."""
        height = np.median(self._log_density_inside(shape.cloud)) if shape.cloud.size else inf
        runs = 8 if sum(factor.cost for factor in self.factors) < 50 else 2
        for seed in range(1, runs + 1):
            cloud = pilot.located(self._log_density_inside, self.guess, 300, seed).cloud
            high = cloud[:, self._log_density_inside(cloud) > height - 4]
            for variable, own, found, centre in zip(self.variables, high, points.at, shape.centre, strict=True):
                for side in (-1, 1) if len(own) > 30 and isinstance(variable, Continuous) else ():
                    far = np.quantile(side * (own - centre), 0.8)
                    beyond = np.broadcast_to(side * (found - centre) >= far, points.logs.shape)
                    if log_sum(points.logs[beyond]) < log(1e-6):
                        fault = f"the posterior of {quoted(variable.name)} has narrow peaks that are far apart"
                        remedy = "They cannot be integrated together. Keep it to one of them, with from or to."
                        raise BayesError(fault, remedy, variable.parameter.place)

    def _quadrature(self, shape: pilot.Shape) -> Integral:
        terms = [term for each in self.variables for term in each.edges]
        terms += [term for each in self.factors for term in each.edges]
        cost = sum(factor.cost for factor in self.factors)
        coordinates = [each.coordinate for each in self.variables]
        return Quadrature(self.log_density, coordinates, self.edges(terms), shape, cost, self._aim)

    def _sampled(self, shape: pilot.Shape) -> Integral:
        from bayescli.engine.beliefs.integrated.funnels import sample_of

        return sample_of(self.variables, self._log_density_inside, shape)

    def _is_mostly_far(self, points: Points) -> bool:
        return bool(log_sum(points.logs[self.is_far(points, followed=True)]) > _FAR_SHARE)

    def _fails_to_fall(self, shape: pilot.Shape) -> bool:
        """Whether the density levels off far out along some improper parameter, however low it is by then."""
        for i, each in enumerate(self.variables):
            if isinstance(each, Continuous) and not each.proper:
                ends = np.array(each.line.reach)[:, None]
                unbounded = ends[1, 0] > 1e50
                at = list(shape.centre[:, None])
                at[i] = (np.sign(ends) * np.abs(ends) ** [0.6, 0.9] if unbounded else ends * [0.6, 0.9]).ravel()
                nearer, further = (self.log_density(at) + unbounded * np.log(np.abs(at[i]))).reshape(2, 2).T
                if np.any((further > -1e12) & (further > nearer - 1e-3)):
                    return True
        return False


def _as_vectors(values: Values, shape: tuple[int, ...]) -> Values:
    return {name: np.broadcast_to(x, shape).ravel() for name, x in values.items()}
