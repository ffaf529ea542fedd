"""A trial's predictive probability of success."""

from collections.abc import Iterator

from bayescli.errors import listed
from bayescli.report.blocks import Block, Cell, Phrase, Table, Text, Working, introduction
from bayescli.results.mathematics import joined_by, notation
from bayescli.results.trial import Success, Trial

_TERMS = 6


def blocks(trial: Trial) -> Iterator[Block]:
    yield from introduction(trial.title, "")
    sizes = listed(f"{size:,} more" + f" of {name}" * (len(trial.sizes) > 1) for name, size in trial.sizes.items())
    rows: list[list[Cell]] = [[text, each.probability] for text, each in trial.queries.items()]
    yield Table("queries", f"That it will hold after {sizes}", ("query", "probability"), rows, bars=[1])
    for text, each in trial.queries.items():
        if trial.view.explain and each.ways:
            yield _working(text, each)
        if each.outcome is not None:
            most = sum(trial.sizes.values())
            runs = [f"{a} or more" if b == most and a else f"{a} to {b}" if a < b else str(a) for a, b in each.counts]
            needs = f"{text} needs {listed(runs, 'or')} of the {most} to be {each.outcome}."
            yield Text((needs if runs else f"No results can make {text} hold.",))


def _working(text: str, success: Success) -> Working:
    shown, left = success.ways[:_TERMS], len(success.ways) - _TERMS
    more: list[Phrase] = [(f"{left:,} more terms",)] if left > 0 else []
    symbols: list[Phrase] = [(notation(", ".join(f"{own[0]}/{sum(own)}" for own in arms)),) for arms, _ in shown]
    numbers: list[Phrase] = [(probability,) for _, probability in shown]
    lines = [joined_by(" + ", symbols + more), ("= ", *joined_by(" + ", numbers + more), " = ", success.probability)]
    return Working(f"The predictive probability of each result after which {text}", [lines])
