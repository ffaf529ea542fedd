"""Two independent arms, and a claim that only rises, or only falls, with the second arm's successes.

Then for each result of the first arm the verdict changes at most once, and bisection finds where.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.hypotheses import groups_in
from bayescli.engine.questions.futures import Arm, futures
from bayescli.spec.formula import Formula, Term, formulas_in, name_of
from bayescli.spec.types import terms_of

# Each arm's count of each outcome, the probability of that, and whether each bar is then passed.
Verdicts = tuple[Sequence[tuple[int, ...]], float, list[bool]]


def is_monotone(belief: Belief, arms: Sequence[Arm], claim: Term) -> bool:
    if len(arms) != 2 or any(len(arm.outcomes) != 2 for arm in arms) or not _is_plain_comparison(claim):
        return False
    assert isinstance(claim, Formula)
    # A success multiplies a parameter's density by something that rises with it, if it is the chance of success.
    chances = [{name_of(term) for each in arm.experiment.likelihoods for term in terms_of(each)} for arm in arms]
    if any(len(own) > 1 or None in own for own in chances):
        return False
    if belief.grouping:
        names = {own for own, _ in groups_in(claim).values()}
        return not belief.grouping.pooled and len(groups_in(claim)) == 2 and names == chances[0] == chances[1]
    return claim.names == chances[0] | chances[1] and len(belief.unrelated([arm.experiment.name for arm in arms])) == 2


def _is_plain_comparison(claim: Term) -> bool:
    """Of two names, each used once, in sums, multiples or a ratio."""
    if not isinstance(claim, Formula) or claim.operation not in ("<", "<=", ">", ">="):
        return False
    inner = list(formulas_in(*claim.parts))
    for each in inner:
        is_multiple = each.operation in ("*", "/") and not isinstance(each.parts[1], Formula)
        is_multiple |= each.operation == "*" and not isinstance(each.parts[0], Formula)
        is_ratio = each.operation == "/" and all(map(name_of, each.parts))
        if not (each.operation in ("name", "+", "-") or is_multiple or is_ratio):
            return False
    return len(claim.names) == sum(each.operation == "name" for each in inner) == 2


def verdicts(belief: Belief, arms: Sequence[Arm], tests: Sequence[Callable[[Belief], bool]]) -> Iterator[Verdicts]:
    first, second = arms
    seconds = [(counts, chance) for [counts], chance, _ in futures(belief, [second])]

    @cache
    def with_second(half: Belief, at: int) -> Belief:
        after = half.update(second.seen(second.outcomes, seconds[at][0])).posterior
        assert after, "what is possible in one arm does not depend on the other"
        return after

    def along(half: Belief, test: Callable[[Belief], bool]) -> list[bool]:
        start = test(with_second(half, 0))
        change = bisect_left(range(len(seconds)), True, 1, key=lambda at: test(with_second(half, at)) != start)
        return [start] * change + [not start] * (len(seconds) - change)

    for [counts], chance, half in futures(belief, [first]):
        passed = [along(half, test) for test in tests]
        for at, (more, own) in enumerate(seconds):
            yield (counts, more), chance * own, [each[at] for each in passed]
