"""What is to be worked out and shown."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.summary import IntervalKind
from bayescli.spec.formula import Term


class Audience(NamedTuple):
    """What a result will be turned into. Some of its parts are costly, and are left out unless they will be used."""

    for_people: bool = False
    tables: bool = False
    figure: bool = False
    slides: bool = False
    # A search asks only what to do.
    choice_only: bool = False


class View(NamedTuple):
    audience: Audience = Audience()
    # None for the audience's default, and 0 for all.
    top: int | None = None
    explain: bool = False
    tree: bool = False
    words: str | None = None
    interval: IntervalKind = IntervalKind()
    odds: str | None = None
    queries: Sequence[str] = ()
    # The predictors of the results that are predicted.
    case: Mapping[str, Term] = {}
    against: str | None = None
    # The only tables to show, if any are named; and whether as a worksheet.
    show: Collection[str] = ()
    blank: bool = False
    problem: Sequence[str] = ()
    fractions: bool = False
    # For people, how many rows a table of outcomes or of hypotheses may have.
    rows: int = 30

    @property
    def for_people(self) -> bool:
        return self.audience.for_people

    @property
    def hdi(self) -> bool:
        return self.interval.hdi

    def most(self, size: int) -> int:
        """How many of so many hypotheses or cases to show."""
        if self.top is None:
            return min(size, 30 if self.for_people else 10_000)
        return min(size, self.top or size)
