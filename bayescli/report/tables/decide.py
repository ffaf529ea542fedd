"""`bayes decide`: the actions, and the experiments that could come first."""

from collections.abc import Iterator, Sequence
from math import isnan

from bayescli.engine.numerics.column import largest_terms
from bayescli.engine.outcome_groups import ROWS
from bayescli.errors import listed
from bayescli.report.blocks import Block, Cell, Fine, Phrase, Table, Text, Working, introduction
from bayescli.report.tables.plans import further
from bayescli.report.tables.precision import apart, in_full
from bayescli.results.decide import Acting, Choice, Decided, Worth
from bayescli.results.mathematics import joined_by, notation
from bayescli.results.view import View


def blocks(decided: Decided) -> Iterator[Block]:
    acting, view = decided.acting, decided.view
    yield from introduction(decided.title, decided.description)
    if decided.seen:
        yield Text((f"After {decided.seen.replace(',', ', ')}.",))
    if acting:
        yield from _acting_now(acting, view)
    if view.blank:
        # Their order would give the answer away.
        decided = decided._replace(ranked=decided.experiments)
    if decided.ranked:
        yield from _one_ahead(decided)
    yield from further(decided)


def _one_ahead(decided: Decided) -> Iterator[Block]:
    acting, view = decided.acting, decided.view
    yield _experiments(decided)
    if spent := [each.name for each in decided.ranked if each.spent]:
        why = "a test can err the same way twice. If a repeat is a fresh result, list it under repeatable in the spec."
        yield Text(
            (f"Already run, and not advised again: {listed(spent)}. The figures are for a fresh result, but {why}",)
        )
    if acting:
        if decided.depth > 1:
            return
        yield _verdict(decided)
        if shown := [each for each in decided.ranked if each.results and not (each.spent and view.for_people)]:
            yield _plans(shown, acting.measure, view)


def _told_apart(choice: Choice) -> dict[str, Fine]:
    return dict(zip(choice.expected, apart(list(choice.expected.values())), strict=True))


def _acting_now(acting: Acting, view: View) -> Iterator[Block]:
    states, choice, measure = acting.probabilities, acting.choice, acting.measure
    if states:
        likeliest: list[list[Cell]] = [[acting.states[i], states[i]] for i in states.largest(view.most(len(states)))]
        yield Table("belief", f"What the {measure} depends on", ("state", "probability"), likeliest, bars=[1])
    marks = {i: "best" for i, action in enumerate(choice.expected) if action in choice.best}
    rows = list(_told_apart(choice).items())
    yield Table("actions", "Acting now", ("action", f"expected {measure}"), rows, marks=marks)
    if view.explain:
        yield _working(acting)
    perfect = acting.perfect_information
    if view.for_people:
        tie = " (a tie)" if len(choice.best) > 1 else ""
        yield Text((f"Best now: {listed(choice.best, 'or')}{tie}.",), strong=True)
    if isnan(perfect):
        return
    if view.for_people:
        yield Text(("Perfect information would be worth ", perfect, "; no experiment can be worth more."))
    else:
        yield Table("information", "", ("information", "value"), [("perfect", perfect)])


def _working(acting: Acting) -> Working:
    states, names, measure = acting.probabilities, acting.states, acting.measure
    if states is None:
        means = [
            (notation(action, letter="E"), " = ", "the mean of its formula", " = ", each)
            for action, each in _told_apart(acting.choice).items()
        ]
        return Working(f"Each {measure}, averaged over the parameters", [means])
    terms, expected = largest_terms(states), _told_apart(acting.choice)
    more: list[Phrase] = [(f"{len(states) - len(terms):,} more terms",)] if len(terms) < len(states) else []
    groups: list[list[Phrase]] = []
    for action, amounts in acting.amounts.items():
        symbols: list[Phrase] = [
            (notation(f"{action}, {names[i]}", letter=measure), " ", notation(names[i])) for i in terms
        ]
        numbers: list[Phrase] = [(in_full(amounts[i]), " × ", states[i]) for i in terms]
        left = (notation(action, letter="E"), " = ")
        groups.append(
            [
                (*left, *joined_by(" + ", symbols + more)),
                (*left, *joined_by(" + ", numbers + more), " = ", expected[action]),
            ]
        )
    return Working(f"Each {measure}, weighted by its probability now", groups)


def _experiments(decided: Decided) -> Table:
    ranked, valued = decided.ranked, decided.acting is not None
    rows: list[list[Cell]] = []
    for each, net in zip(ranked, apart([each.net or 0 for each in ranked]), strict=True):
        worth: list[Cell] = [decided.rank_by_bits(each), *apart([each.value or 0, each.cost or 0]), net]
        rows.append([each.name, each.bits, *(worth if valued else [])])
    columns = ["experiment", "bits", *(["rank by bits", "value", "cost", "net value"] if valued else [])]
    fields = ["experiment", "information_bits", "rank_by_bits", "value", "cost", "net"][: len(columns)]
    marks = {i: "run" for i, each in enumerate(ranked) if any(each is own for own in decided.recommended)}
    marks |= {i: "done" for i, each in enumerate(ranked) if each.spent}
    title = "Experiments, by value net of cost" if valued else "Experiments, by information"
    title = "Experiments" if decided.view.blank else title
    title += ", if each were the only one" * (decided.depth > 1)
    return Table("experiments", title, columns, rows, marks=marks, fields=fields)


def _verdict(decided: Decided) -> Text:
    fresh = [each for each in decided.ranked if not each.spent]
    if not fresh:
        return Text(("There is no experiment left to run.",), strong=True)
    best, informative = fresh[0], min(fresh, key=decided.rank_by_bits)
    phrase: Phrase = ("No single result is worth more than it costs.",)
    if best.net and decided.recommended:
        name = (best.experiment or "one more observation") + (" again" if best.repeat else "")
        phrase = (f"Worth having first: {name}, which gains ", best.net, " after its cost.")
    if informative is not best:
        why = "it is worth less after its cost" if informative.value else "none of its results would change the action"
        phrase += (f" The most informative is {informative.experiment}, but {why}.",)
    return Text(phrase, strong=True)


def _plans(ranked: Sequence[Worth], measure: str, view: View) -> Table:
    rows: list[list[Cell]] = []
    for each in ranked:
        many = view.for_people and len(each.results) > ROWS // 2
        for label, probability, choice, _ in each.by_action() if many else each.results:
            expected = _told_apart(choice).get(choice.best[0])
            rows.append([each.name, label, probability, listed(choice.best, "or"), expected])
    columns = ("experiment", "result", "probability", "then", f"expected {measure}")
    return Table("results", "What to do after each result", columns, rows, labels=2)
