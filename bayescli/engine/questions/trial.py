"""A trial's predictive probability of success: that the belief will pass a bar, once more results are in."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby
from math import fsum
from operator import itemgetter
from typing import NamedTuple

from bayescli import limits
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.questions import two_arms
from bayescli.engine.questions.futures import Arm, can_be_listed, futures
from bayescli.engine.questions.queries import chance
from bayescli.errors import BayesError
from bayescli.results.trial import Success
from bayescli.spec.formula import Term

# A probability this near the bar is on it.
_LEVEL = 1e-11


class Bar(NamedTuple):
    claim: Term
    sign: str
    height: float

    def is_passed(self, belief: Belief) -> bool:
        gap = (float(chance(belief, self.claim)) - self.height) * (1 if ">" in self.sign else -1)
        level = _LEVEL * min(self.height, 1 - self.height)
        return gap >= -level if "=" in self.sign else gap > level


def successes(belief: Belief, arms: Sequence[Arm], bars: Mapping[str, Bar]) -> dict[str, Success]:
    if not all(arm.outcomes for arm in arms):
        raise BayesError("a trial is summed over listed outcomes", "Use a bernoulli, or a row of outcomes.")
    if not can_be_listed(belief, arms):
        most = f"{limits.FUTURES:,}, or {limits.INTEGRATED_FUTURES} where each is an integral"
        raise BayesError(f"the ways that these results could turn out are past the limit of {most}", "Ask about fewer.")
    tests = [bar.is_passed for bar in bars.values()]
    if all(two_arms.is_monotone(belief, arms, bar.claim) for bar in bars.values()):
        every = list(two_arms.verdicts(belief, arms, tests))
    else:
        every = [(counts, p, [test(after) for test in tests]) for counts, p, after in futures(belief, arms)]
    if not abs(fsum(p for _, p, _ in every) - 1) < max(1e-6, 10 * belief.tolerance):
        raise BayesError("so many more results may not be possible", "Ask about fewer, or give the prior more data.")
    simple, found = len(arms) == 1 and len(arms[0].outcomes) == 2, {}
    for i, text in enumerate(bars):
        ways = sorted(((own, p) for own, p, passed in every if passed[i]), key=itemgetter(1), reverse=True)
        probability = min(fsum(p for _, p in ways), 1.0)
        marked = [(passed[i], own[0][0]) for own, _, passed in every]
        runs = [[hits for _, hits in run] for passed, run in groupby(marked, itemgetter(0)) if passed]
        counts = [(run[0], run[-1]) for run in runs] if simple else []
        found[text] = Success(probability, str(arms[0].outcomes[0]) if simple else None, counts, ways)
    return found
