"""The two rules."""

from typing import NamedTuple

from bayescli.engine.column import SLICE, Column, LogColumn, check_resolved, column_of
from bayescli.engine.probability import Probability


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
    parts = [slice(start, start + SLICE) for start in range(0, len(belief), SLICE)]
    return column_of([total_probability(belief.in_logs.take(p), likelihood.in_logs.take(p)) for p in parts]).total()


def bayes_table(prior: Column, likelihood: Column) -> BayesTable:
    numerator = prior * likelihood
    if isinstance(numerator, LogColumn):
        check_resolved(numerator.relative, numerator.blur)
    total = numerator.total()
    return BayesTable(prior, likelihood, numerator, total, numerator.normalised() if total else None)
