"""`bayes simulate`."""

from collections.abc import Iterator
from itertools import islice

from bayescli.report.blocks import Block, Phrase, Table, Text
from bayescli.results.mathematics import joined_by
from bayescli.results.simulate import Drawn, Simulated

_NAMED = 12


def blocks(simulated: Simulated) -> Iterator[Block]:
    yield Text(truth_in_words(simulated))
    columns = simulated.columns
    rows = list(islice(zip(*columns.values(), strict=True), simulated.view.rows))
    size = len(next(iter(columns.values())))
    title = "Simulated data" + f": the first {len(rows)} of {size:,}" * (len(rows) < size)
    yield Table("data", title, [name or "result" for name in columns], rows, labels=len(columns))


def truth_in_words(simulated: Simulated) -> Phrase:
    truth = simulated.truth
    parts = [
        _words(truth),
        *((f"{name}: ", *_words(own)) for name, own in islice((truth.groups or {}).items(), _NAMED)),
    ]
    more = "; and more" * (len(truth.groups or ()) > _NAMED)
    return (
        f"Simulated with seed {simulated.seed}, from ",
        *(joined_by("; ", filter(None, parts)) or ("the spec",)),
        more + ".",
    )


def _words(truth: Drawn) -> Phrase:
    start = [(truth.hypothesis + " at first" * bool(truth.path),)] if truth.hypothesis else []
    return joined_by(
        ", ", [*start, *((f"{name} = ", value) for name, value in islice(truth.parameters.items(), _NAMED))]
    )
