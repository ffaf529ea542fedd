"""The conjugate pairs. In each, a datum adds to the prior's hyperparameters and nothing else changes."""

import math
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from fractions import Fraction
from operator import mul

from bayescli.engine.predictive import Known, Predictive
from bayescli.families import compound, counts, measurements
from bayescli.families.base import Family
from bayescli.families.functions import log_choose, log_gamma, log_rising
from bayescli.lazy import Array, Broadcastable, ExactOrArray, np, special
from bayescli.results.parts import DIRICHLET, ClosedForm, Hyperparameters
from bayescli.spec.formula import Formula, Term, applied, named, names_in
from bayescli.spec.observations import Observations, Value, exact_value
from bayescli.spec.types import Distribution, Experiment, Parameter, Row
from bayescli.spec.vectors import as_list

# Fractions while the data are few; doubles after; or arrays, for many moments in a stream at once.
State = tuple[ExactOrArray, ...]
# Up to this many distinct values are added as fractions.
_EXACT_VALUES = 1000


class Pair:
    rule: str

    def __init__(self, parameter: str, experiment: Experiment) -> None:
        self.parameter = parameter
        self.experiment = experiment
        likelihood = experiment.likelihoods[0]
        self.known: dict[str, ExactOrArray] = {"trials": Fraction(1)}
        self.known |= likelihood.arguments if isinstance(likelihood, Distribution) else {}
        # What a rate is multiplied by.
        self.known["exposure"] = exposure_of(self.known.get("rate"), parameter) or Fraction(1)

    def with_columns(self, columns: Mapping[str, Array]) -> "Pair":
        """For many observations at once, each with predictors of its own."""
        from bayescli.spec.formula_values import evaluated

        pair = copy(self)
        pair.known = {k: evaluated(term, columns) for k, term in self.known.items() if names_in(term) <= columns.keys()}
        return pair

    def _known(self, name: str, like: ExactOrArray) -> ExactOrArray:
        """As a fraction only beside another, or a whole number."""
        value = self.known[name]
        return float(value) if isinstance(value, Fraction) and not isinstance(like, Fraction | int) else value

    def gain(self, n: ExactOrArray, total: ExactOrArray) -> State:
        """What `n` values that add up to `total` add to the state."""
        raise NotImplementedError

    def predictive(self, state: State) -> Known:
        raise NotImplementedError

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        """Of values that the family allows."""
        raise NotImplementedError

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        """Of each value, averaged over the parameter."""
        raise NotImplementedError

    def numbers(self, outcomes: Sequence[Value] | Array) -> Array:
        """The `x` that the other methods take."""
        return np.asarray(outcomes, float)

    def gains(self, x: Array) -> Array:
        """A column for each value."""
        return np.array(self.gain(np.ones(len(x)), x))

    def total_gain(self, counts: Observations) -> State:
        if len(counts) > _EXACT_VALUES:
            x, times = counts.doubles()
            return self.gain(counts.total, math.fsum((x * times).tolist()))
        values = map(exact_value, as_list(counts.outcome))
        return self.gain(counts.total, sum(map(mul, values, counts.weights)))

    def next_result(self, state: State) -> Predictive:
        return Predictive.of_family(self.experiment, self.predictive(state))

    def log_predictive(self, state: State, x: Array) -> Array:
        """Of each value, under its own column of the state."""
        return self.predictive(state).in_doubles().log_density(x)

    def log_table(self, state: State, counts: Array | None) -> Array:
        """As a likelihood's, with a column for each of the state's."""
        size = len(state[0])
        return self.predictive(state).likelihood(self.experiment, size).log_table(slice(0, size), counts)

    def explained(self, state: State) -> ClosedForm:
        family, arguments = self.predictive(state)
        return ClosedForm(
            self.parameter, self.rule, Hyperparameters(family.name, arguments), self.known.get("sd"), state=state
        )


class DirichletRow(Pair):
    """A Dirichlet with a row of outcomes, or a beta with a row of two: a hyperparameter for each."""

    rule = "Each outcome seen adds 1 to its own hyperparameter; its predictive is that over their sum."

    def __init__(self, parameter: Parameter, experiment: Experiment) -> None:
        super().__init__(parameter.name, experiment)
        row = experiment.likelihoods[0]
        order = [*row.terms, row.rest] if isinstance(row, Row) else list(_counts(parameter))
        position = {outcome: i for i, outcome in enumerate(order)}
        self.slot = {outcome: position[outcome] for outcome in experiment.outcomes}

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        return float(log_rising(np.array(state)[x.astype(int)], times).sum() - log_rising(sum(state), times.sum()))

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        return _expected_log_share(self._own(state, x), sum(state))

    def numbers(self, outcomes: Sequence[Value] | Array) -> Array:
        return np.array([self.slot[str(outcome)] for outcome in outcomes], float)

    def gains(self, x: Array) -> Array:
        return np.arange(len(self.slot))[:, None] == x

    def total_gain(self, counts: Observations) -> State:
        gain = [0] * len(self.slot)
        for outcome, times in zip(counts.outcome, counts.weights, strict=True):
            gain[self.slot[outcome]] += times
        return tuple(gain)

    def next_result(self, state: State) -> Predictive:
        total = sum(state)
        return Predictive.of_row(self.experiment, {name: Fraction(state[i] / total) for name, i in self.slot.items()})

    def log_predictive(self, state: State, x: Array) -> Array:
        return np.log(self._own(state, x) / sum(state))

    def log_table(self, state: State, counts: Array | None) -> Array:
        return np.log(np.array([state[slot] for slot in self.slot.values()]) / sum(state))

    def explained(self, state: State) -> ClosedForm:
        counts = {outcome: state[slot] for outcome, slot in self.slot.items()}
        return ClosedForm(self.parameter, self.rule, Hyperparameters(DIRICHLET, counts))

    @staticmethod
    def _own(state: State, x: Array) -> Array:
        return np.array(state)[x.astype(int), np.arange(len(x))]


class BetaBinomial(Pair):
    rule = "Successes add to a and failures to b; the predictive is beta-binomial."

    def gain(self, n: ExactOrArray, total: ExactOrArray) -> State:
        return total, n * self._known("trials", total) - total

    def predictive(self, state: State) -> Known:
        return Known(compound.BetaBinomial, {"trials": self.known["trials"], "a": state[0], "b": state[1]})

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        ways = times @ log_choose(float(self.known["trials"]), x)
        return float(ways + compound.log_beta_moment(*state, *self.gain(times.sum(), times @ x)))

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        return log_choose(float(self.known["trials"]), x) + _expected_log_order(*state, *self.gain(1, x))


class BetaGeometric(Pair):
    rule = "Each observation adds 1 to a, and its failures to b; the predictive is beta-geometric."

    def gain(self, n: ExactOrArray, total: ExactOrArray) -> State:
        return n, total

    def predictive(self, state: State) -> Known:
        return Known(compound.BetaGeometric, {"a": state[0], "b": state[1]})

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        return float(compound.log_beta_moment(*state, *self.gain(times.sum(), times @ x)))

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        return _expected_log_order(*state, *self.gain(1, x))


class BetaNegativeBinomial(Pair):
    rule = "Each observation adds its successes to a, and its failures to b; the predictive is beta-negative-binomial."

    def gain(self, n: ExactOrArray, total: ExactOrArray) -> State:
        return n * int(self.known["successes"]), total

    def predictive(self, state: State) -> Known:
        return Known(
            compound.BetaNegativeBinomial, {"successes": self.known["successes"], "a": state[0], "b": state[1]}
        )

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        return float(times @ self._log_ways(x) + compound.log_beta_moment(*state, *self.gain(times.sum(), times @ x)))

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        return self._log_ways(x) + _expected_log_order(*state, *self.gain(1, x))

    def _log_ways(self, x: Array) -> Array:
        return log_choose(x + float(self.known["successes"]) - 1, x)


class GammaExponential(Pair):
    rule = "Each observation adds 1 to the shape, and its value to the rate; the predictive is Lomax."

    def gain(self, n: ExactOrArray, total: ExactOrArray) -> State:
        return n, total * self._known("exposure", total)

    def predictive(self, state: State) -> Known:
        return Known(compound.Lomax, self._scaled(state))

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        (shape, rate), (events, exposure) = state, self.gain(times.sum(), times @ x)
        each = float(self.known["exposure"]) / (rate + exposure)
        return float(log_rising(shape, events) - shape * np.log1p(exposure / rate) + events * np.log(each))

    def _scaled(self, state: State) -> dict[str, ExactOrArray]:
        """The gamma of the rate times the exposure."""
        return {"shape": state[0], "rate": state[1] / self._known("exposure", state[1])}

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        shape, rate = self._scaled(state).values()
        return measurements.Exponential(rate=shape / rate).log_density(x) + _digamma_less_log(shape)


class GammaPoisson(GammaExponential):
    rule = (
        "Each observation adds its count to the shape, and its exposure, or 1, to the rate; "
        "the predictive is negative binomial."
    )

    def gain(self, n: ExactOrArray, total: ExactOrArray) -> State:
        return total, n * self._known("exposure", total)

    def predictive(self, state: State) -> Known:
        return Known(compound.GammaPoisson, self._scaled(state))

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        return super().log_evidence(state, x, times) - float(times @ log_gamma(x + 1))

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        shape, rate = self._scaled(state).values()
        return counts.Poisson(rate=shape / rate).log_density(x) + x * _digamma_less_log(shape)


class NormalNormal(Pair):
    """The state is the precision, and the precision times the mean."""

    rule = (
        "Precisions (1 / sd²) add, and the mean is the precision-weighted average of prior and data; "
        "the predictive is normal, with the variances of the mean and of one measurement added."
    )

    def gain(self, n: ExactOrArray, total: ExactOrArray) -> State:
        return n / self._variance(total), total / self._variance(total)

    def predictive(self, state: State) -> Known:
        spread = (1 / state[0] + self._variance(state[0])) ** 0.5
        return Known(measurements.Normal, {"mean": state[1] / state[0], "sd": spread})

    def log_evidence(self, state: State, x: Array, times: Array) -> float:
        n, variance, mean = times.sum(), self._variance(x), np.average(x, weights=times)
        within = n * math.log(2 * math.pi * variance) + times @ (x - mean) ** 2 / variance
        between = (mean - state[1] / state[0]) ** 2 / (1 / state[0] + variance / n)
        return float(-(within + between + np.log1p(n / variance / state[0])) / 2)

    def expected_log_likelihood(self, state: State, x: Array) -> Array:
        at_mean = measurements.Normal(mean=state[1] / state[0], sd=float(self.known["sd"])).log_density(x)
        return at_mean - 0.5 / state[0] / self._variance(x)

    def _variance(self, like: ExactOrArray) -> ExactOrArray:
        return self._known("sd", like) ** 2


def _digamma_less_log(z: Broadcastable) -> Array:
    """For large z the two would cancel, and the series is exact."""
    return np.where(z < 1e4, special.digamma(z) - np.log(z), -1 / (2 * z) - 1 / (12 * z * z))


def _expected_log_share(part: Broadcastable, whole: Broadcastable) -> Array:
    return np.log(part / whole) + _digamma_less_log(part) - _digamma_less_log(whole)


def _expected_log_order(a: Broadcastable, b: Broadcastable, successes: Broadcastable, failures: Broadcastable) -> Array:
    """E[log p^successes (1 - p)^failures] under beta(a, b)."""
    success = _digamma_less_log(a) - _digamma_less_log(a + b) - np.log1p(b / a)
    failure = _digamma_less_log(b) - _digamma_less_log(a + b) - np.log1p(a / b)
    return successes * success + failures * failure


# By the likelihood's family: the pair, the argument that is unknown, and the family of its prior.
_PAIRS: dict[type[Family], tuple[type[Pair], str, type[Family]]] = {
    counts.Bernoulli: (BetaBinomial, "p", measurements.Beta),
    counts.Binomial: (BetaBinomial, "p", measurements.Beta),
    counts.Geometric: (BetaGeometric, "p", measurements.Beta),
    counts.NegativeBinomial: (BetaNegativeBinomial, "p", measurements.Beta),
    counts.Poisson: (GammaPoisson, "rate", measurements.Gamma),
    measurements.Exponential: (GammaExponential, "rate", measurements.Gamma),
    measurements.Normal: (NormalNormal, "mean", measurements.Normal),
}


def as_conjugate(parameter: Parameter) -> Parameter:
    """With uniform(0, 1) as the beta that it is, and an exponential as its gamma."""
    prior, one = parameter.prior, Fraction(1)
    if not isinstance(prior, Distribution):
        return parameter
    if prior.family is measurements.Uniform and prior.arguments == {"low": 0, "high": 1}:
        prior = prior._replace(family=measurements.Beta, arguments={"a": one, "b": one})
    elif prior.family is measurements.Exponential:
        prior = prior._replace(family=measurements.Gamma, arguments={"shape": one, **prior.arguments})
    return parameter._replace(prior=prior)


def is_conjugate(parameter: Parameter, experiments: Iterable[Experiment]) -> bool:
    """Whether each of these, which name it, only adds to its prior's hyperparameters."""
    prior = as_conjugate(parameter).prior
    if not isinstance(prior, Distribution):
        return isinstance(prior, dict)
    low, high = _SUPPORTS.get(prior.family, (None, None))
    uncut = parameter.low in (None, low) and parameter.high in (None, high)
    if prior.family not in _SUPPORTS or parameter.points or parameter.parents or not uncut:
        return False
    return all(forms_a_pair(parameter.name, prior.family, each) for each in experiments)


_SUPPORTS: dict[type[Family], tuple[int | None, int | None]] = {
    measurements.Beta: (0, 1),
    measurements.Gamma: (0, None),
    measurements.Normal: (None, None),
}


def exposure_of(rate: Term | None, name: str) -> Term | None:
    """What the parameter is multiplied by, if this is no more than that."""
    if rate == named(name):
        return Fraction(1)
    if not isinstance(rate, Formula) or rate.operation not in ("*", "/"):
        return None
    for own, other in (rate.parts, rate.parts[::-1])[: 1 + (rate.operation == "*")]:
        # Multiplying by 1 is how a closed form is turned off, to test it against the integral.
        if name not in names_in(other) and other != 1 and (inner := exposure_of(own, name)) is not None:
            return applied(rate.operation, inner, other)
    return None


def forms_a_pair(name: str, prior: type[Family], experiment: Experiment) -> bool:
    stated = experiment.likelihoods[0]
    if isinstance(stated, Row):
        lone = list(stated.terms.values()) == [named(name)] and not stated.urn
        return lone and prior is measurements.Beta and len(experiment.outcomes) == 2
    if not isinstance(stated, Distribution) or stated.family not in _PAIRS:
        return False
    _, argument, conjugate = _PAIRS[stated.family]
    unknown = {key: term for key, term in stated.arguments.items() if names_in(term).difference(experiment.predictors)}
    if experiment.parameters == {name} and (exposure := exposure_of(unknown.get("rate"), name)) is not None:
        unknown["rate"] = named(name) if isinstance(exposure, Formula) or exposure > 0 else exposure
    # The tails of a beta-negative-binomial are a sum over its successes.
    return (
        prior is conjugate and unknown == {argument: named(name)} and stated.arguments.get("successes", 1) in range(200)
    )


def pair_of(parameter: Parameter, experiment: Experiment) -> Pair:
    likelihood = experiment.likelihoods[0]
    if isinstance(likelihood, Distribution):
        return _PAIRS[likelihood.family][0](parameter.name, experiment)
    return DirichletRow(parameter, experiment)


def _counts(dirichlet: Parameter) -> dict[str, Fraction]:
    assert isinstance(dirichlet.prior, dict)
    return dirichlet.prior


def first_state(parameter: Parameter) -> State:
    prior = parameter.prior
    if not isinstance(prior, Distribution):
        return tuple(_counts(parameter).values())
    first, second = (value for value in prior.arguments.values() if isinstance(value, Fraction))
    return (1 / second**2, first / second**2) if prior.family is measurements.Normal else (first, second)


def hyperparameters(parameter: Parameter, state: State) -> Hyperparameters:
    """The state under the names the prior was written with."""
    prior = parameter.prior
    if not isinstance(prior, Distribution):
        return Hyperparameters(DIRICHLET, dict(zip(_counts(parameter), state, strict=True)))
    if prior.family is measurements.Normal:
        state = state[1] / state[0], state[0] ** -0.5
    return Hyperparameters(prior.family.name, dict(zip(prior.arguments, state, strict=True)))
