"""What a valid spec holds."""

from collections import Counter
from fractions import Fraction
from typing import Literal, NamedTuple

from bayescli.families.base import Family
from bayescli.lazy import Array
from bayescli.spec.nodes import Node
from bayescli.spec.numbers import number_text

# A number, or the name of a parameter.
Term = Fraction | str
# An outcome's label, a count, or a measurement (a fraction only where no double reads back as typed).
Value = str | int | float | Fraction
# How often each value was seen, by experiment.
Tally = dict[str | None, Counter[Value]]
Kind = Literal["labels", "counts", "measurements"]


class Datum(NamedTuple):
    """`experiment` is empty for a spec's one unnamed experiment, and None for `evidence`."""

    experiment: str | None
    value: Value

    def __str__(self) -> str:
        return f"{self.experiment}={value_text(self.value)}" if self.experiment else value_text(self.value)


def value_text(value: Value) -> str:
    return value if isinstance(value, str) else number_text(value)


def exact_value(value: Value) -> Fraction:
    return Fraction(repr(value) if isinstance(value, float) else value)


def size_of(tally: Tally) -> int:
    return sum(counts.total() for counts in tally.values())


def add_to(tally: Tally, datum: Datum, times: int = 1) -> None:
    if times:
        if datum.experiment not in tally:
            tally[datum.experiment] = Counter()
        tally[datum.experiment][datum.value] += times


def tally_of(*data: Datum) -> Tally:
    tally: Tally = {}
    for datum, times in Counter(data).items():
        add_to(tally, datum, times)
    return tally


class Distribution(NamedTuple):
    family: type[Family]
    arguments: dict[str, Term]
    place: str = ""


class Row(NamedTuple):
    """A probability for each outcome named; `rest` takes what a row with parameters leaves."""

    terms: dict[str, Term]
    rest: str | None
    place: str


class Shares(NamedTuple):
    """A row that is itself a parameter, with a Dirichlet prior."""

    parameter: str
    place: str


Likelihood = Row | Distribution | Shares


class Scale(NamedTuple):
    """Decision points. Levels that are words have no edges."""

    labels: tuple[str, ...]
    edges: tuple[float, ...]
    # The least and greatest values that still count as the end levels.
    reach: tuple[float, float]
    levels: tuple[float, ...] = ()
    leakage: str = "keep"


class Experiment(NamedTuple):
    name: str
    kind: Kind
    outcomes: tuple[str, ...]
    # One for each named hypothesis, or one in terms of the parameters.
    likelihoods: tuple[Likelihood, ...]
    scale: Scale | None = None


class Hypothesis(NamedTuple):
    name: str
    prior: Fraction
    title: str = ""
    description: str = ""


class Grid(NamedTuple):
    start: Fraction
    step: Fraction
    points: int


class Parameter(NamedTuple):
    name: str
    # None for a continuous parameter.
    points: Grid | tuple[Fraction, ...] | None
    # A family, a weight for each point, a Dirichlet's count for each outcome, or None for flat.
    prior: Distribution | tuple[Fraction, ...] | dict[str, Fraction] | None
    place: str


class Decision(NamedTuple):
    """`amounts` is by action, then by state as typed: only the model knows all its states."""

    measure: str
    depends_on: str
    amounts: dict[str, dict[str, tuple[Fraction, str]]]
    costs: dict[str, Fraction]
    experiment: str | None
    place: str


class StoredFile(NamedTuple):
    path: str
    place: str
    column: str | None
    count_column: str | None
    encoding: str | None


class Spec(NamedTuple):
    """Named hypotheses or parameters, and the experiments that tell them apart."""

    source: Node
    title: str
    description: str
    hypotheses: tuple[Hypothesis, ...]
    parameters: tuple[Parameter, ...]
    experiments: dict[str, Experiment]
    evidence: dict[str, tuple[Fraction, ...]]
    decision: Decision | None
    data: Node | None
    counts: Node | None
    data_file: StoredFile | None

    @property
    def continuous(self) -> bool:
        return any(parameter.points is None for parameter in self.parameters)


class RegressionSpec(NamedTuple):
    source: Node
    title: str
    description: str
    model: str
    outcome: str
    predictors: tuple[str, ...]
    categories: tuple[str, ...]
    scale: Scale | None
    normal_approximation: bool
    decision: Decision | None
    data_file: StoredFile | None


class Rows(NamedTuple):
    """Complete rows of a table: an array of doubles or of text for each predictor."""

    predictors: dict[str, Array]
    # The outcome as recorded (a word as its position among the levels), and the level it belongs to.
    outcome: Array
    level: Array
    files: tuple[str, ...]
    file: Array
    line: Array

    @property
    def size(self) -> int:
        return len(self.line)

    def place(self, row: int) -> str:
        name = self.files[self.file[row]]
        return f"{name}:{self.line[row]}" if self.line[row] else name

    def take(self, rows: Array) -> "Rows":
        return Rows(
            {name: column[rows] for name, column in self.predictors.items()},
            self.outcome[rows],
            self.level[rows],
            self.files,
            self.file[rows],
            self.line[rows],
        )
