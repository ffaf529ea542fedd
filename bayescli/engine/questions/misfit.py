"""Whether outcomes came in proportions that no hypothesis explains."""

from itertools import islice
from math import inf, log, sqrt

from bayescli.engine.beliefs.base import Belief
from bayescli.lazy import np, special
from bayescli.results.update import Misfit
from bayescli.spec.observations import Observation, Observations, joined
from bayescli.spec.vectors import as_list

_LEVEL = 1e-6
# The tail of chi-squared is above that level until this far past its degrees of freedom.
_SURELY_FITS = 22.9
# Where expected counts are small, G runs up to this much above chi-squared. That matters only over many outcomes.
_SPARSE = 1.17


def misfit_of(prior: Belief, seen: Observations, log_evidence: float | None) -> Misfit | None:
    """By the G test of the likeliest hypothesis. `log_evidence`, if it is of these alone, may save the search."""
    counts = {name: own for name, own in seen.by_experiment().items() if name is not None}
    sizes = {name: size for name in counts if (size := prior.outcomes_listed(name))}
    if not sizes or not prior.listed:
        return None
    saturated = sum(
        times * log(times / counts[name].total) for name in sizes for times in counts[name].weights if times
    )
    df = sum(sizes.values()) - len(sizes)
    allowance = _SPARSE if df > 20 and any(counts[name].total < 20 * size for name, size in sizes.items()) else 1.0
    # Both logarithms are rounded, and may be huge.
    saturated -= 1e-14 * abs(saturated)
    if log_evidence is not None and len(sizes) == len(counts) and 2 * (saturated - log_evidence) < df + _SURELY_FITS:
        return None
    table = prior.update(joined(counts[name] for name in sizes)).table
    assert table
    logs = np.where(table.prior.logs > -inf, table.likelihood.logs, -inf)
    best = int(np.argmax(logs))
    g = 2 * (saturated - float(logs[best])) / allowance
    if not df or g < df + _SURELY_FITS or special.chdtrc(df, g) > _LEVEL:
        return None

    # The outcome whose count is the most out of line.
    found = []
    for name in sizes:
        own, likelihood = counts[name], prior.predictive(name).likelihood
        observed = dict.fromkeys(prior.experiments[name].outcomes, 0) | dict(
            zip(as_list(own.outcome), own.weights, strict=True)
        )
        for outcome, times in islice(sorted(observed.items(), key=lambda each: -each[1]), 50):
            expected = own.total * float(likelihood.column(outcome)[best])
            surprise = round(abs(times - expected) / sqrt(expected * (1 - expected / own.total) + 1e-300), 6)
            label = prior.listed.hypotheses.label(best)
            found.append((surprise, Misfit(label, str(Observation(name, outcome)), times, own.total, expected)))
    return max(found, key=lambda each: each[0])[1]
