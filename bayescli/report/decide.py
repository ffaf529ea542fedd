"""`bayes decide`: the actions, and the experiments that could come first."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from bayescli.engine.column import Column, column_of
from bayescli.engine.decision import Stakes, Worth
from bayescli.errors import listed
from bayescli.report.blocks import VERSION, Block, Cell, Document, Phrase, Table, Text, View, Working
from bayescli.report.explain import joined, shown_terms
from bayescli.report.forecasts import ROWS
from bayescli.report.steps import data_name
from bayescli.spec.decision import UNNAMED
from bayescli.spec.observed import Tally, size_of


class Advice(NamedTuple):
    """`stakes` and `states` are None for a spec with no decision."""

    stakes: Stakes | None
    states: Column | None
    experiments: Sequence[Worth]
    seen: Tally

    def repeats(self, worth: Worth) -> bool:
        return bool(worth.experiment) and worth.experiment in self.seen

    def ranked(self) -> list[Worth]:
        return sorted(self.experiments, key=lambda each: (-(each.net or 0), -round(each.bits, 12)))


def decide_document(advice: Advice) -> Document:
    fields: Document = {"version": VERSION, "observations": size_of(advice.seen)}
    if advice.stakes and advice.states:
        choice = advice.stakes.choose(advice.states)
        fields |= {"measure": advice.stakes.measure, "actions": choice.expected}
        fields |= {"best": choice.best[0], "best_actions": choice.best}
        fields["perfect_information"] = advice.stakes.perfect_information(advice.states, choice.best[0])
    fields["experiments"] = {}
    for each in advice.experiments:
        entry: Document = {"information_bits": each.bits, "repeat": advice.repeats(each)}
        fields["experiments"][each.experiment or UNNAMED] = entry
        if advice.stakes:
            results = {
                label: {"probability": probability, "best_actions": choice.best, "actions": choice.expected}
                for label, probability, choice in each.results
            }
            entry |= {"value": each.value, "cost": each.cost, "net": each.net, "results": results}
    return fields


def decide_blocks(advice: Advice, view: View) -> Iterator[Block]:
    stakes, states, ranked = advice.stakes, advice.states, advice.ranked()
    if advice.seen:
        yield Text((f"After {data_name(advice.seen).replace(',', ', ')}.",))
    if stakes and states:
        choice = stakes.choose(states)
        likeliest: list[list[Cell]] = [[stakes.label(i), states[i]] for i in states.largest(view.most(len(states)))]
        yield Table("belief", f"What the {stakes.measure} depends on", ("state", "probability"), likeliest, bars=[1])
        marks = {i: "best" for i, action in enumerate(choice.expected) if action in choice.best}
        rows: list[list[Cell]] = [[action, value] for action, value in choice.expected.items()]
        yield Table("actions", "Acting now", ("action", f"expected {stakes.measure}"), rows, marks=marks)
        if view.explain:
            yield _working(stakes, states)
        perfect = stakes.perfect_information(states, choice.best[0])
        if view.for_people:
            tie = " (a tie)" if len(choice.best) > 1 else ""
            yield Text((f"Best now: {listed(choice.best, 'or')}{tie}.",), strong=True)
            yield Text(("Perfect information would be worth ", perfect, "; no experiment can be worth more."))
        else:
            yield Table("information", "", ("information", "value"), [("perfect", perfect)])
    if ranked:
        yield _experiments(ranked, stakes is not None)
    if repeats := [each.experiment for each in ranked if advice.repeats(each)]:
        caution = (
            "A repeat is valued as a fresh, independent result, which overrates a test that errs the same way twice."
        )
        yield Text((f"Already run: {listed(repeats)}. {caution}",))
    if stakes and ranked:
        yield _verdict(advice)
        yield _plans(ranked, stakes, view)


def _working(stakes: Stakes, states: Column) -> Working:
    terms, expected = shown_terms(states), stakes.choose(states).expected
    more: list[Phrase] = [(f"{len(states) - len(terms):,} more terms",)] if len(terms) < len(states) else []
    groups = []
    for action, amounts in stakes.amounts.items():
        symbols: list[Phrase] = [
            (f"{stakes.measure}({action}, {stakes.label(i)}) P({stakes.label(i)})",) for i in terms
        ]
        numbers: list[Phrase] = [(amounts[i], " × ", states[i]) for i in terms]
        left = f"E({action}) = "
        groups.append([(left, *joined(symbols + more)), (left, *joined(numbers + more), " = ", expected[action])])
    return Working(f"Each {stakes.measure}, weighted by its probability now", groups)


def _experiments(ranked: list[Worth], valued: bool) -> Table:
    rows: list[list[Cell]] = []
    for each in ranked:
        rank = 1 + sum(other.bits > each.bits + 1e-12 for other in ranked)
        rows.append(
            [each.experiment or UNNAMED, each.bits, *([rank, each.value, each.cost, each.net] if valued else [])]
        )
    columns = ["experiment", "bits", *(["rank by bits", "value", "cost", "net value"] if valued else [])]
    fields = ["experiment", "information_bits", "rank_by_bits", "value", "cost", "net"][: len(columns)]
    marks = {i: "run" for i, each in enumerate(ranked) if (each.net or 0) > 0 and each.net == ranked[0].net}
    title = "Experiments, by value net of cost" if valued else "Experiments, by information"
    return Table("experiments", title, columns, rows, marks=marks, fields=fields)


def _verdict(advice: Advice) -> Text:
    ranked = advice.ranked()
    best, informative = ranked[0], max(ranked, key=lambda each: round(each.bits, 12))
    name = best.experiment or "one more observation"
    phrase: Phrase = ("No single result is worth more than it costs.",)
    if best.net and best.net > 0:
        phrase = (
            f"Worth having first: {name}{' again' * advice.repeats(best)}, which gains ",
            best.net,
            " after its cost.",
        )
    if informative is not best:
        why = "is worth less after its cost" if informative.value else "none of its results would change the action"
        phrase += (f" The most informative is {informative.experiment}, but {'it ' * bool(informative.value)}{why}.",)
    return Text(phrase, strong=True)


def _plans(ranked: list[Worth], stakes: Stakes, view: View) -> Table:
    rows: list[list[Cell]] = []
    for each in ranked:
        runs = [[result] for result in each.results]
        if view.for_people and len(runs) > ROWS // 2:
            runs = [list(run) for _, run in groupby(each.results, key=lambda result: result.choice.best)]
        for run in runs:
            best = run[0].choice.best
            label = run[0].label if len(run) == 1 else f"{run[0].label} to {run[-1].label}"
            expected = run[0].choice.expected[best[0]] if len(run) == 1 else None
            probability = column_of([result.probability for result in run]).total()
            rows.append([each.experiment or UNNAMED, label, probability, listed(best, "or"), expected])
    columns = ("experiment", "result", "probability", "then", f"expected {stakes.measure}")
    return Table("results", "What to do after each result", columns, rows, labels=2)
