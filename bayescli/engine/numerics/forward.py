"""The forward algorithm in logarithms: Bayes' rule and a transition by turns, for many steps."""

from math import inf

from bayescli.families.functions import log_sum
from bayescli.lazy import Array, np

# With more states than this, multiplying whole matrices costs more than it saves.
_FEW_STATES = 8
_BLOCK = 32


def forward(log_prior: Array, log_transition: Array, log_likelihoods: Array, moves: Array) -> tuple[Array, Array]:
    """The log posterior after each step, a column each, and each step's log total. `moves` is after which steps.

    The steps are cut into blocks, which are worked through side by side: once to find what each does to any belief,
    and again from the belief that it is then known to start with.
    """
    states, steps = log_likelihoods.shape
    length = min(_BLOCK, steps) if states <= _FEW_STATES else steps
    blocks = -(-steps // length)
    padding = blocks * length - steps
    likelihoods = (
        np.pad(log_likelihoods, ((0, 0), (0, padding))).reshape(states, blocks, length).transpose(2, 0, 1).copy()
    )
    moves = np.pad(moves, (0, padding)).reshape(blocks, length).T

    def moved(logs: Array, step: int) -> Array:
        """The states are the last axis but one."""
        after = log_sum(logs[..., :, None, :] + log_transition[:, :, None], axis=-3)
        return after if moves[step].all() else np.where(moves[step], after, logs)

    logs = log_prior[:, None]
    if blocks > 1:
        effects = np.log(np.eye(states))[:, :, None].repeat(blocks, axis=2)
        for step in range(length):
            effects = moved(effects + likelihoods[step], step)
            effects -= np.maximum(effects.max(axis=(0, 1)), -1e300)
        starts = log_sum(log_prior[:, None, None] + _running_products(effects)[:, :, :-1], axis=0)
        logs = np.hstack([logs, starts - log_sum(starts, axis=0)])
    posteriors, totals = np.empty_like(likelihoods), np.empty((length, blocks))
    for step in range(length):
        logs = logs + likelihoods[step]
        totals[step] = log_sum(logs, axis=0)
        posteriors[step] = logs - totals[step]
        logs = moved(posteriors[step], step)
    totals = np.where(np.isnan(totals), -inf, totals)
    return posteriors.transpose(1, 2, 0).reshape(states, -1)[:, :steps], totals.T.ravel()[:steps]


def _running_products(effects: Array) -> Array:
    """Of the matrices along the last axis, each up to a constant. The stretch that each one covers doubles."""
    span = 1
    while span < effects.shape[2]:
        products = log_sum(effects[:, :, None, :-span] + effects[None, :, :, span:], axis=1)
        effects[:, :, span:] = products - np.maximum(products.max(axis=(0, 1)), -1e300)
        span *= 2
    return effects
