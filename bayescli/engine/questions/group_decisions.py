"""Which group should I choose, or what should I do about each?"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from math import inf, nan

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.questions.decide import Asked
from bayescli.engine.questions.decision import DecisionProblem, choice_of, mean_of
from bayescli.engine.questions.futures import Arm
from bayescli.engine.questions.learn import Learner
from bayescli.engine.questions.samples import value_among_groups
from bayescli.errors import BayesError, listed, quoted
from bayescli.results.decide import Acting, Decided, Plan, Sample
from bayescli.results.group_decisions import GroupDecisions
from bayescli.results.view import View
from bayescli.spec.formula import Term, formulas_in, named, names_in, substituted
from bayescli.spec.types import Spec


def for_each_group(spec: Spec, learner: Learner, view: View) -> GroupDecisions:
    assert spec.decision and spec.columns.by
    beliefs = _beliefs(learner, view)
    found = {each: DecisionProblem(spec.decision, each.ahead).acting(each.ahead) for each in set(beliefs.values())}
    groups = {name: found[each] for name, each in beliefs.items()}
    return GroupDecisions(view, spec.title, spec.columns.by, learner.observations, groups)


def among_groups(spec: Spec, learner: Learner, term: Term, sign: int, view: View, asked: Asked) -> Decided:
    """The actions are the groups, and `term` is each one's payoff; or with a sign of -1, its loss."""
    beliefs, grouping = _beliefs(learner, view), learner.belief.grouping
    assert grouping
    line = _as_a_line(term)
    if line:
        parameter, slope, level = line
        means = [level + slope * each.mean if each else inf for each in grouping.summaries(parameter, view.interval)]
    else:
        means = [mean_of(each, term) for each in grouping.beliefs]
    expected = {name: means[at] for name, at in zip(grouping.names, grouping.which.tolist(), strict=True)}
    if wild := [quoted(name) for name, mean in expected.items() if not abs(float(mean)) < inf]:
        raise BayesError(f"this has no mean for {listed(wild, most=3)}", "Give more data, or a narrower prior.")
    choice = choice_of(expected, sign)
    perfect = nan
    if line and (standings := grouping.standings(parameter)):
        gaps = standings.shortfall if sign * slope > 0 else standings.excess
        perfect = abs(float(slope)) * float(gaps[grouping.which[grouping.names.index(choice.best[0])]])
    acting = Acting("payoff" if sign > 0 else "loss", [], None, {}, choice, perfect)
    samples = [_sample(spec, list(beliefs.values()), term, sign, size, asked.sampled) for size in asked.sizes]
    found = Decided(view, spec.title, spec.description, learner.observations, "", acting, [], [], [])
    return found._replace(plan=Plan(choice.best[0], expected[choice.best[0]]), samples=samples)


def _as_a_line(term: Term) -> tuple[Term, Fraction, Fraction] | None:
    """Its one parameter, its slope and its value at 0, if it is a straight line."""
    name, *others = names_in(term)
    if others or any(each.operation not in ("name", "+", "-", "*", "/") for each in formulas_in(term)):
        return None
    level, one, *rest = (substituted(term, {name: Fraction(x)}) for x in (0, 1, 2, 17))
    if not (isinstance(level, Fraction) and isinstance(one, Fraction)):
        return None
    return (named(name), one - level, level) if rest == [level + (one - level) * x for x in (2, 17)] else None


def _sample(spec: Spec, beliefs: list[Belief], term: Term, sign: int, size: int, names: Sequence[str]) -> Sample:
    if spec.columns.shared or len(names) > 1:
        found = "a sample is valued for groups that are not pooled, and for one experiment"
        raise BayesError(found, "Leave out shared, or pick one experiment.")
    cost = spec.decision.costs.get(names[0], Fraction(0)) if spec.decision else Fraction(0)
    value = value_among_groups(beliefs, term, [Arm(beliefs[0].experiments[names[0]], size)], sign)
    return Sample(size, value, size * len(beliefs) * cost, in_each_group=True)


def _beliefs(learner: Learner, view: View) -> dict[str, Belief]:
    grouping = learner.belief.grouping
    if not (grouping and grouping.names):
        raise BayesError("there are no groups yet", "Give data.")
    own = [each.at(view.case) if view.case else each for each in grouping.beliefs]
    found = {name: own[at] for name, at in zip(grouping.names, grouping.which.tolist(), strict=True)}
    if vague := [quoted(name) for name, each in found.items() if not each.proper]:
        fault = f"there are too few data for an improper prior in {listed(vague, most=3)}"
        raise BayesError(fault, "Give more data, or a proper prior.")
    return found
