"""Whether outcomes came in proportions that no hypothesis explains."""

from collections.abc import Mapping
from math import exp, fsum, inf, log, sqrt

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.likelihood import Likelihood, RowLikelihood
from bayescli.engine.numerics.column import Column
from bayescli.engine.numerics.probability import log_of
from bayescli.lazy import np, special
from bayescli.results.update import Misfit
from bayescli.spec.observations import Observation, Observations, joined
from bayescli.spec.vectors import as_list

_LEVEL = 1e-6
# The tail of chi-squared is above that level until this far past its degrees of freedom.
_SURELY_FITS = 22.9
# Where expected counts are small, G runs up to this much above chi-squared. That matters only over many outcomes.
_SPARSE = 1.17


def misfit_of(prior: Belief, seen: Observations, after: Belief | None) -> Misfit | None:
    """The likeliest hypothesis is tested. `after`, if it has learned from these counts alone, saves a search for it."""
    counts = {
        name: own for name, own in seen.by_experiment().items() if name is not None and prior.outcomes_listed(name)
    }
    if not counts or not prior.listed:
        return None
    if after is None or len(counts) < len(seen.by_experiment()):
        after = prior.update(joined(counts.values())).posterior
    assert after and after.listed
    best = _likeliest(prior.listed.probabilities, after.listed.probabilities)
    likelihoods = {name: prior.predictive(name).likelihood for name in counts}
    logs = {name: _log_chances(likelihoods[name], own, best) for name, own in counts.items()}
    if not (_fails_g_test(prior, counts, logs) or any(_in_the_tails(likelihoods[k], counts[k], best) for k in counts)):
        return None

    # The outcome whose count is the most out of line.
    found = []
    for name, own in counts.items():
        for outcome, times, chance in zip(as_list(own.outcome), own.weights, map(exp, logs[name]), strict=True):
            surprise = round((times - own.total * chance) / sqrt(own.total * chance * (1 - chance) + 1e-300), 6)
            label = prior.listed.hypotheses.label(best)
            found.append(
                (surprise, Misfit(label, str(Observation(name, outcome)), times, own.total, own.total * chance))
            )
    return max(found, key=lambda each: each[0])[1]


def _likeliest(prior: Column, posterior: Column) -> int:
    if len(prior) > 1000:
        return int(np.argmax(np.where(prior.logs > -inf, posterior.logs - prior.logs, -inf)))
    gains = [
        after - before if before > -inf else -inf
        for before, after in zip(prior.log_doubles(), posterior.log_doubles(), strict=True)
    ]
    return gains.index(max(gains))


def _log_chances(likelihood: Likelihood, counts: Observations, best: int) -> list[float]:
    if isinstance(likelihood, RowLikelihood):
        return [log_of(likelihood.column(outcome)[best]) for outcome in as_list(counts.outcome)]
    [(_, family)] = likelihood.families(slice(best, best + 1))
    logs: list[float] = family.log_density(counts.doubles()[0]).tolist()
    return logs


def _fails_g_test(prior: Belief, counts: Mapping[str, Observations], logs: Mapping[str, list[float]]) -> bool:
    sizes = {name: size for name in counts if (size := prior.outcomes_listed(name)) < inf}
    terms = (
        n * (log(n / counts[k].total) - own)
        for k in sizes
        for n, own in zip(counts[k].weights, logs[k], strict=True)
        if n
    )
    g, df = 2 * fsum(terms), sum(sizes.values()) - len(sizes)
    if df > 20 and any(counts[name].total < 20 * size for name, size in sizes.items()):
        g /= _SPARSE
    return bool(df) and _is_rare(g, df)


def _in_the_tails(likelihood: Likelihood, counts: Observations, best: int) -> bool:
    """Among many possible counts G sees little. This is Fisher's combination of each count's two-sided tail."""
    if isinstance(likelihood, RowLikelihood):
        return False
    [(_, family)] = likelihood.families(slice(best, best + 1))
    (x, times), (mean, variance) = counts.doubles(), family.moments()
    if times @ (x - mean) ** 2 < np.sum(variance) * (counts.total + 3 * sqrt(counts.total) + 5):
        return False
    tails = np.minimum(family.log_tails(x[:, None])[0], family.log_tails(x[:, None] - 1)[1])[:, 0]
    return _is_rare(-2 * times @ np.minimum(tails + log(2), 0), 2 * counts.total)


def _is_rare(statistic: float, df: float) -> bool:
    """Under chi-squared. Clear cases need no scipy, which is slow to load. The far bound is Laurent and Massart's."""
    surely_rare = df + 2 * sqrt(-df * log(_LEVEL)) - 2 * log(_LEVEL)
    return bool(statistic > df + _SURELY_FITS and (statistic > surely_rare or special.chdtrc(df, statistic) < _LEVEL))
