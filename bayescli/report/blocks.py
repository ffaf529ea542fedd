"""What a report is made of. Numbers stay numbers until a renderer has chosen the format."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.numerics.probability import Number
from bayescli.results.mathematics import Math
from bayescli.results.parts import Branch


class Fine:
    """A number that is to be compared, and so by default is shown down to the decimal place of `unit`."""

    def __init__(self, value: Number, unit: float) -> None:
        self.value = value
        self.unit = unit

    def __float__(self) -> float:
        return float(self.value)


class Blank:
    """On a worksheet, in place of a number."""

    def __float__(self) -> float:
        return 0.0


class FormulaText(str):
    """A label that is a formula, and may be set as mathematics."""


Shown = Number | Fine | Blank
# Words and numbers that run together as a sentence.
Phrase = tuple[str | Shown | Math, ...]
Cell = str | Shown | None


class Heading(NamedTuple):
    text: str
    level: int = 2


class Text(NamedTuple):
    phrase: Phrase
    strong: bool = False
    # The table that it stands in for, if it does not go with the one before it.
    name: str = ""


class Table(NamedTuple):
    """`name`, `keys` and `fields` say for machines what `title` and `columns` say for people."""

    name: str
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    footer: Sequence[Sequence[Cell]] = ()
    # How many columns, from the left, name the row.
    labels: int = 1
    bars: Sequence[int] = ()
    marks: Mapping[int, str] = {}
    keys: Mapping[str, Cell] = {}
    fields: Sequence[str] = ()
    # The columns that the problem states, which a worksheet keeps.
    given: Sequence[int] = ()


class Working(NamedTuple):
    """Lines of a calculation, in groups."""

    title: str
    groups: Sequence[Sequence[Phrase]]


class Tree(NamedTuple):
    title: str
    branches: Sequence[Branch]
    # For a decision tree: what the number at each fork is.
    amount: str = ""


Block = Heading | Text | Table | Working | Tree


# The tables that follow the last datum.
CLOSING = ("trace", "parameters", "given", "histogram", "joint", "odds", "queries")


def introduction(title: str, description: str) -> list[Block]:
    heading: list[Block] = [Heading(" ".join(title.split()), 1)] if title else []
    return [*heading, Text((" ".join(description.split()),))] if description else heading
