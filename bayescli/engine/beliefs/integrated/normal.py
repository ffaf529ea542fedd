"""A normal whose mean has a flat prior, and whose sd is known or has the prior 1 / sd.

What is asked most has a closed form. Anything else is integrated, as for any other model.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from math import inf, lgamma, log, nan, pi

from bayescli.engine.beliefs.base import Belief, Beliefs, Branches, Improper, Run, Update
from bayescli.engine.beliefs.integrated.belief import Integrated
from bayescli.engine.beliefs.integrated.factors import Factor
from bayescli.engine.beliefs.integrated.joint import Joint
from bayescli.engine.beliefs.integrated.model import Model
from bayescli.engine.forecast import Forecasts
from bayescli.engine.marginal import InFamily, Marginal
from bayescli.engine.numerics.probability import Log
from bayescli.engine.predictive import Known, Predictive
from bayescli.families.compound import ScaledInverseChi
from bayescli.families.measurements import Normal, StudentT
from bayescli.lazy import Array, ExactOrArray, np, special
from bayescli.results.parts import ClosedForm, Hyperparameters
from bayescli.spec.formula import Formula, Term, applied, name_of, names_in
from bayescli.spec.observations import NOTHING, Observations, Value, joined
from bayescli.spec.types import Distribution, Spec

_RULES = {
    True: "With a flat prior, the mean is normal about the data's mean, with sd / √n as its sd.",
    False: "With n data of mean m and sd s, the mean is Student's t about m with scale s / √n and n - 1 degrees of "
    "freedom, and (n - 1) s² / sd² is chi-squared.",
}


def has_flat_prior(spec: Spec) -> bool:
    stated = [each.likelihoods[0] for each in spec.experiments.values()]
    first = stated[0] if stated else None
    if (
        spec.evidence
        or any(each.predictors for each in spec.experiments.values())
        or not isinstance(first, Distribution)
        or first.family is not Normal
    ):
        return False
    # Each parameter's values, prior and ends.
    priors = {each.name: (each.points, each.prior, each.low, each.high) for each in spec.parameters}
    mean, sd = first.arguments.values()
    if any(each[:2] != first[:2] for each in stated) or priors.pop(name_of(mean) or "", ()) != (None,) * 4:
        return False
    if isinstance(sd, Fraction):
        return not priors
    weights = applied("/", 1, sd), applied("^", sd, -1)
    return list(priors) == [name_of(sd)] and any(
        priors[min(priors)] == (None, weight, Fraction(0), None) for weight in weights
    )


class Statistics(Beliefs):
    """Of the data so far, for one belief or many: their number, their mean, and their squared distances from it."""

    def __init__(self, spec: Spec, n: ExactOrArray, mean: ExactOrArray, squares: ExactOrArray) -> None:
        stated = next(iter(spec.experiments.values())).likelihoods[0]
        assert isinstance(stated, Distribution)
        self._spec = spec
        self.n, self.mean, self.squares = n, mean, squares
        self.mean_name, sd = name_of(stated.arguments["mean"]) or "", stated.arguments["sd"]
        self.sd_name, self.known_sd = name_of(sd), float(sd) if isinstance(sd, Fraction) else None

    def plus(self, n: Array, offsets: Array, squares: Array) -> Statistics:
        """More data, given by their number and the sums of their distances from the mean so far, and of the squares."""
        total = self.n + n
        return Statistics(self._spec, total, self.mean + offsets / total, self.squares + squares - offsets**2 / total)

    def posteriors(self) -> dict[str, Known]:
        if self.sd_name is None:
            return {self.mean_name: self._about_the_mean(1 / self.n)}
        sd = Known(ScaledInverseChi, {"df": self.n - 1, "scale": (self.squares / (self.n - 1)) ** 0.5})
        return {self.mean_name: self._about_the_mean(1 / self.n), self.sd_name: sd}

    def next_result(self) -> Known:
        return self._about_the_mean(1 + 1 / self.n)

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        return {name: Hyperparameters(own.family.name, own.arguments) for name, own in self.posteriors().items()}

    def probabilities(self, experiment: str, counts: Array | None = None) -> Array:
        raise AssertionError("a measurement has no listed outcomes")

    def binned(self, experiment: str) -> Forecasts:
        own, size = self._spec.experiments[experiment], len(self.n)
        assert own.scale
        return Forecasts.of_rows(own.scale, self.next_result().likelihood(own, size).log_table(slice(0, size)))

    def probability(self, claim: Formula) -> Array | None:
        from bayescli.engine.beliefs.integrated.claims import from_tails

        return from_tails(claim, self.posteriors()[min(claim.names)].in_doubles()) if len(claim.names) == 1 else None

    def expected_log_likelihood(self, x: Array) -> Array:
        df, distances = self.n - 1, (x - self.mean) ** 2
        if self.known_sd:
            return -(log(2 * pi * self.known_sd**2) + distances / self.known_sd**2 + 1 / self.n) / 2
        log_variance = np.log(self.squares / 2) - special.digamma(df / 2)
        return -(log(2 * pi) + log_variance + distances * df / self.squares + 1 / self.n) / 2

    def _about_the_mean(self, variances: ExactOrArray) -> Known:
        """With so many times the variance of one measurement."""
        if self.known_sd:
            return Known(Normal, {"mean": self.mean, "sd": self.known_sd * variances**0.5})
        scale = (self.squares / (self.n - 1) * variances) ** 0.5
        return Known(StudentT, {"center": self.mean, "scale": scale, "df": self.n - 1})


class FlatNormal(Integrated):
    def __init__(self, model: Model, seen: Observations = NOTHING, others: Sequence[Factor] = ()) -> None:
        x, times = seen.doubles()
        mean = float(x[0] + np.average(x - x[0], weights=times)) if len(x) else 0.0
        self._so_far = Statistics(model.spec, float(times.sum()), mean, float(times @ (x - mean) ** 2))
        super().__init__(model, seen)
        self.size, self.tolerance = 4, 0.0

    @property
    def proper(self) -> bool:  # type: ignore[override]
        return bool(self._so_far.n if self._so_far.known_sd else self._so_far.squares)

    @cached_property
    def log_total(self) -> float:
        n, squares, sd = self._so_far.n, self._so_far.squares, self._so_far.known_sd
        if not self.proper:
            return nan
        if sd:
            return -((n - 1) * log(2 * pi * sd**2) + log(n) + squares / sd**2) / 2
        return lgamma((n - 1) / 2) - ((n - 1) * log(pi * squares) + log(4 * n)) / 2

    def update(self, seen: Observations) -> Update:
        if seen.ranged:
            after = Integrated(self.model, joined([self.seen, seen]).collapsed())
            # Here the integral and the closed form are of the same density, constants and all.
            return Update(after if after.log_total != -inf else None, Log(after.log_total - self.log_total))
        return super().update(seen)

    def at(self, case: Mapping[str, Term]) -> Belief:
        return self

    def predictive(self, experiment: str, case: Observations | None = None) -> Predictive:
        return Predictive.of_family(self.experiments[experiment], self._statistics.next_result())

    def describe(self) -> list[str]:
        return ["closed form"]

    def own_marginal(self, name: str) -> Marginal:
        return InFamily(self._statistics.posteriors()[name])

    def independent(self, term: Term) -> tuple[Term, list[Joint]]:
        own = {name: known for name, known in self._statistics.posteriors().items() if name in names_in(term)}
        return term, [Joint.of_one(*own.popitem()) if len(own) == 1 else self.joint]

    def hyperparameters(self) -> dict[str, Hyperparameters]:
        return self._so_far.hyperparameters() if self.proper else {}

    def closed_form(self, experiment: str) -> ClosedForm | None:
        if not self.proper:
            return None
        own = self._so_far
        family, arguments = own.next_result()
        return ClosedForm(
            own.mean_name, _RULES[own.sd_name is None], Hyperparameters(family.name, arguments), own.known_sd, True
        )

    def run(self, seen: Observations) -> Run:
        own, x = self._statistics, np.asarray(seen.outcome, float)
        sums = (np.append(0, np.cumsum((x - own.mean) ** power)) for power in (0, 1, 2))
        moments = own.plus(*sums)
        log_totals = moments.next_result().in_doubles().log_density(np.append(x, 0))[:-1]
        return Run(moments, log_totals, self._after(seen) if len(seen) else self)

    def branch(self, experiment: str, results: Sequence[Value] | Array) -> Branches:
        own, x = self._statistics, np.asarray(results, float)
        after, log_totals = (
            own.plus(np.ones(len(x)), x - own.mean, (x - own.mean) ** 2),
            own.next_result().in_doubles().log_density(x),
        )
        return Branches(after, log_totals, after.expected_log_likelihood(x) - log_totals)

    @property
    def _statistics(self) -> Statistics:
        if not self.proper:
            raise Improper(self.joint.names, self.model.spec.parameters[0].place)
        return self._so_far
