"""What `simulate` answers."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any, NamedTuple

from bayescli.results.view import View


class Drawn(NamedTuple):
    """What the data were drawn from."""

    hypothesis: str | None
    parameters: Mapping[str, Fraction | float]
    # Where the hypothesis changes, the one at each datum.
    path: Sequence[str] | None = None
    groups: "Mapping[str, Drawn] | None" = None


class Simulated(NamedTuple):
    view: View
    seed: int
    truth: Drawn
    # Cells by column. Where there is one column and no header, its name is empty.
    columns: Mapping[str, list[Any]]
