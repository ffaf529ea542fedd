"""`bayes simulate`."""

from typing import Any

from bayescli.report.documents.shapes import (
    NUMBERS,
    TEXT,
    WHOLE,
    Shape,
    document,
    key,
    list_of,
    map_of,
    optional,
    record,
)
from bayescli.results.simulate import Simulated

_OWN = (
    optional("hypothesis", TEXT, "Where they have names. If it changes, the first."),
    optional("parameters", NUMBERS, "The value of each unknown.", lambda drawn: drawn.parameters or None),
    optional("path", Shape(list_of(TEXT).schema), "Where the hypothesis changes, the one at each datum."),
)


def _data(simulated: Simulated) -> list[Any]:
    columns = simulated.columns
    return (
        columns[""]
        if "" in columns
        else [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    )


DOCUMENT = document(
    key(
        "truth",
        record(*_OWN, optional("groups", map_of(record(*_OWN)), "Each one's own.")),
        "What the data were drawn from.",
    ),
    key("seed", WHOLE, "It gives the same data again."),
    key("data", Shape({"type": "array"}), "The observations; or where they have columns, a record for each.", _data),
)
