"""Which columns of a file hold whose forecasts of what."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from bayescli.data.blocks import Block
from bayescli.data.layout import DataTable
from bayescli.errors import BayesError, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.labels import Labels

LEAKAGE_COLUMNS = ("leakage_below", "leakage_above")
_MOST_OUTCOMES = 1000

# A forecaster's columns, as `a,b,c` or `H=B365H,D=B365D,A=B365A`, or as a list of those items.
Naming = str | Sequence[str]


class Forecaster(NamedTuple):
    # What tells it from others in the file.
    name: str
    # The position of each outcome's column. With only one, it is that outcome against all else.
    columns: dict[str, int]
    # Those of the leakage below and above, and of the model's name, where the file has them.
    leakage: Sequence[int] = ()
    model: int | None = None

    @property
    def outcomes(self) -> list[str]:
        named = list(self.columns)
        return named if len(named) > 1 else [named[0], f"not {named[0]}"]


def items_of(naming: Naming) -> list[str]:
    return [item.strip() for item in (naming.split(",") if isinstance(naming, str) else naming)]


def named_forecaster(table: DataTable, observed: int, naming: Naming) -> Forecaster:
    """A column's whole name comes before any mapping."""
    columns: dict[str, int] = {}
    for item in items_of(naming):
        outcome, mapped, column = item.partition("=")
        if mapped and table.find(item) is None:
            position = table.index(column.strip())
        else:
            position, mapped = table.index(item), ""
            outcome = table.header[position]
        if (
            position == observed
            or position in columns.values()
            or not outcome.strip()
            or Labels(columns, "").find(outcome)
        ):
            found = f"{quoted(item)} repeats an outcome or a column, or is what happened"
            raise BayesError(found, "Name each once. To compare forecasters, give --outcomes for each.", "--outcomes")
        columns[outcome.strip()] = position
    names = [table.header[position] for position in columns.values()]
    if len(columns) == 1 and mapped:
        return Forecaster(names[0], columns)
    shared = _common_start(names) or _common_start([name[::-1] for name in names])[::-1]
    return _checked(table, Forecaster(shared or ",".join(names), columns))


def _common_start(names: Sequence[str]) -> str:
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in alike).rstrip(" _-.:")


def evident_forecaster(table: DataTable, observed: int, held: list[Block]) -> Forecaster:
    """Where no columns were named. Blocks that had to be read are put in `held`."""
    if ours := _predicted_columns(table):
        leakage = [ours.pop(name) for name in LEAKAGE_COLUMNS]
        return Forecaster("", ours, leakage, min(ours.values()) - 1)
    return _checked(table, Forecaster("", _outcome_columns(table, observed, held)))


def _checked(table: DataTable, forecaster: Forecaster) -> Forecaster:
    names = [name for name in forecaster.columns if name not in LEAKAGE_COLUMNS]
    if len(names) < 2:
        raise BayesError(
            f"forecasts need a column for each of two or more outcomes; found {listed(names) or 'none'}",
            f"For one column of probabilities, say what they are of, as in --outcomes 1={next(iter(names), 'COLUMN')}. "
            "For several, name them: --outcomes H=home,D=draw,A=away.",
            table.place(table.header_line),
        )
    leaks = all(table.find(name) is not None for name in LEAKAGE_COLUMNS)
    columns = {name: forecaster.columns[name] for name in names}
    return forecaster._replace(columns=columns, leakage=list(map(table.index, LEAKAGE_COLUMNS)) if leaks else ())


def _predicted_columns(table: DataTable) -> dict[str, int]:
    """In a file that `bayes predict` wrote, the outcomes and the leakage, which follow the cases and `model`."""
    header = table.header
    # Ours gained this prefix if the cases had a column of the same name.
    names = [
        re.sub("^(predicted_)+", "", name) if name.removeprefix("predicted_") in header else name for name in header
    ]
    ends = [i + 2 for i, pair in enumerate(pairwise(names)) if pair == LEAKAGE_COLUMNS]
    starts = [i for i, name in enumerate(names[: max(ends, default=0)]) if name == "model"]
    if not starts or ends[-1] - starts[-1] < 5:
        return {}
    return {names[i]: i for i in range(starts[-1] + 1, ends[-1])}


def _outcome_columns(table: DataTable, observed: int, held: list[Block]) -> dict[str, int]:
    """Those that name something that happened, or hold nothing but probabilities.

    Blocks are read into `held` until the rest of the file cannot change that.
    """
    named, filled, other = set(), set(), set()
    for block in table.blocks:
        held.append(block)
        happened = list(block.counted(observed))
        doubtful = False
        for i, name in enumerate(table.header):
            if not name or i == observed or name in LEAKAGE_COLUMNS or i in named:
                continue
            if any(map(Labels([name], "outcome").find, happened[:_MOST_OUTCOMES])):
                named.add(i)
            elif i not in other:
                values = _probabilities(table, block, i)
                doubtful = doubtful or values is not None
                if values is None:
                    other.add(i)
                elif len(values):
                    filled.add(i)
        if not doubtful and all(map(Labels((table.header[i] for i in named), "").find, filter(str.strip, happened))):
            break
    chosen = {table.header[i]: table.index(table.header[i]) for i in sorted(named | filled - other)}
    if unused := [
        name
        for i, name in enumerate(table.header)
        if name and i != observed and name not in (*chosen, *LEAKAGE_COLUMNS)
    ]:
        table.reading.note(f"{table.name}: the outcomes are {listed(chosen)}; not used: {listed(unused)}")
    return chosen


def _probabilities(table: DataTable, block: Block, column: int) -> Array | None:
    """The cells that are not missing; None unless each is a probability."""
    try:
        values = table.doubles(block.numbers(column), block.lines, column)
    except BayesError:
        return None
    values = values[~np.isnan(values)]
    return values if np.all((values >= 0) & (values <= 1)) else None
