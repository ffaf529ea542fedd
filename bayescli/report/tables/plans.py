"""`bayes decide`, past the next result: the plan, where the choice changes, and samples."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import pairwise

from bayescli.engine.numerics.probability import Probability
from bayescli.report.blocks import Block, Cell, Phrase, Table, Text, Tree, Working
from bayescli.results.decide import Acting, Decided, Plan, Sample, Span, Switches
from bayescli.results.mathematics import Math, joined_by, notation
from bayescli.results.parts import Branch
from bayescli.results.view import View

_MOST_ROWS = 40


def further(decided: Decided) -> Iterator[Block]:
    plan, view, acting = decided.plan, decided.view, decided.acting
    if plan is None or acting is None:
        return
    heading = f"expected {acting.measure}"
    if decided.depth > 1:
        ahead = f"Looking up to {decided.depth} experiments ahead: {plan.first} first, for an {heading} of "
        yield Text((ahead, plan.expected, ", costs included."), strong=True)
    if view.tree:
        yield Tree(
            f"The plan: a result and what to do then, its probability, and the {heading}",
            [_branch(plan.first, Fraction(1), plan)],
            heading,
        )
    elif decided.depth > 1:
        rows = list(_rows(plan, ()))
        if view.for_people and len(rows) > _MOST_ROWS:
            rows = [row for row in rows if str(row[0]).count(", ") < 2][:_MOST_ROWS]
            yield Text(("The plan's first steps are below; --tree draws it all.",))
        yield Table("plan", "The plan", ("after", "do", heading), rows, labels=2)
    if view.explain and plan.then:
        terms = [(probability, " × ", rest.expected) for probability, rest in plan.then.values()]
        cost = next(each.cost for each in decided.experiments if each.name == plan.first) or 0
        line = (
            notation(plan.first, letter="E"),
            " = ",
            *joined_by(" + ", terms),
            " + " if acting.measure == "loss" else " - ",
            cost,
            " = ",
            plan.expected,
        )
        yield Working("Each result's probability times the best that follows it, and the cost", [[line]])
    if decided.thresholds:
        yield from switches(decided.thresholds, f"the probability of {decided.thresholds.name}", view.for_people)
        if view.explain and len(decided.thresholds.actions) > 1:
            yield _crossings(decided)
    if decided.samples:
        yield from _samples(decided.samples, acting, view)


def _samples(samples: Sequence[Sample], acting: Acting, view: View) -> Iterator[Block]:
    rows: list[list[Cell]] = [[str(each.results), each.value, each.cost, each.net] for each in samples]
    best = max(range(len(rows)), key=lambda i: samples[i].net)
    marks = {best: "best"} if samples[best].net > 0 and samples[best].cost else {}
    columns = ("more in each group" if samples[0].in_each_group else "more results", "value", "cost", "net value")
    fields = ("results", "value", "cost", "net")
    yield Table("samples", "What a sample is worth", columns, rows, marks=marks, fields=fields)
    if not samples[best].cost:
        advice = f"Value is in the units of the {acting.measure}. No cost is given: go on if the sample costs less."
        yield Text((advice if samples[best].value else "No such sample would change the choice.",), name="samples")
    if view.explain:
        now = acting.choice.expected[acting.choice.best[0]]
        gain = 1 if acting.measure == "payoff" else -1
        lines = []
        for each in samples:
            first, second = (float(now) + gain * each.value, now)[::gain]
            lines.append((f"value({each.results}) = ", first, " - ", second, " = ", each.value))
        title = f"The best expected {acting.measure} after the sample, averaged over its results, against that now"
        yield Working(title, [lines])


def switches(found: Switches, along: str, for_people: bool) -> Iterator[Block]:
    plans = found.plans if found.plans and found.plans != found.actions else None
    if for_people:
        yield Text((f"As {along} rises, acting now: ", *_in_words(found.actions)))
        if plans:
            yield Text(("With experiments, first: ", *_in_words(plans)))
        return
    for name, spans in (("switching_actions", found.actions), ("switching_plans", found.plans or ())):
        rows: list[list[Cell]] = [[f"{i} {span.first}", span.low, span.high] for i, span in enumerate(spans, 1)]
        yield Table(name, "", ("best", "from", "to"), rows)


def _in_words(spans: Sequence[Span]) -> Phrase:
    if len(spans) < 2:
        return (f"{spans[0].first} throughout." if spans else "nothing.",)
    phrase: Phrase = (f"{spans[0].first} below ", spans[0].high)
    for span in spans[1:-1]:
        phrase += (f", {span.first} up to ", span.high)
    return (*phrase, f", {spans[-1].first} above ", spans[-1].low, ".")


def _crossings(decided: Decided) -> Working:
    assert decided.acting and decided.thresholds
    amounts, spans, lines = decided.acting.amounts, decided.thresholds.actions, []
    for left, right in pairwise(spans):
        (a, b), (c, d) = amounts[left.first], amounts[right.first]
        p = Math("name", "p")
        mine, theirs = ((x, " ", p, " + ", y, " (1 - ", p, ")") for x, y in ((a, b), (c, d)))
        lines.append((f"{left.first} and {right.first}: ", *mine, " = ", *theirs, ", so ", p, " = ", left.high))
    return Working("Where two actions are equally good", [lines])


def _rows(plan: Plan, path: tuple[str, ...]) -> Iterator[list[Cell]]:
    yield [", ".join(path) or "(now)", plan.first, plan.expected]
    for result, (_, rest) in plan.then.items():
        yield from _rows(rest, (*path, f"{plan.first}={result}"))


def _branch(label: str, chance: Probability, plan: Plan) -> Branch:
    then = [_branch(f"{result}: {rest.first}", own, rest) for result, (own, rest) in plan.then.items()]
    return Branch(label, chance, plan.expected, then)
