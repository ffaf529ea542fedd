"""The two rules."""

from math import inf
from typing import NamedTuple

from bayescli.engine.column import NEGLIGIBLE, SLICE, Column, LogColumn, check_resolved
from bayescli.engine.probability import Log, Probability, log_of
from bayescli.lazy import np


class BayesTable(NamedTuple):
    prior: Column
    likelihood: Column
    numerator: Column
    total: Probability
    # None when the total is 0: no hypothesis allows the data.
    posterior: Column | None


def total_probability(belief: Column, likelihood: Column) -> Probability:
    """The prior predictive or the posterior predictive, according to the belief given."""
    if len(belief) <= SLICE:
        return (belief * likelihood).total()
    total = -inf
    slices = [slice(start, start + SLICE) for start in range(0, len(belief), SLICE)]
    parts = [(belief.in_logs.take(part).in_logs, likelihood.in_logs.take(part).in_logs) for part in slices]
    bounds = [a.relative.max() + a.shift + b.relative.max() + b.shift for a, b in parts]
    for i in np.argsort(bounds)[::-1]:
        if bounds[i] > total - NEGLIGIBLE:
            total = np.logaddexp(total, log_of(total_probability(*parts[i])))
    return Log(total)


def bayes_table(prior: Column, likelihood: Column) -> BayesTable:
    numerator = prior * likelihood
    if isinstance(numerator, LogColumn):
        check_resolved(numerator.relative, numerator.blur)
    total = numerator.total()
    return BayesTable(prior, likelihood, numerator, total, numerator.normalised() if total else None)
