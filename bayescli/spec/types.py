"""What a valid spec holds."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal, NamedTuple

from bayescli.errors import BayesError
from bayescli.families.base import Family
from bayescli.lazy import Array, Broadcastable, np
from bayescli.spec.formula import Formula, Term, named, names_in, substituted
from bayescli.spec.nodes import Node

# The name of a spec's one experiment, where it lists `outcomes` and no `experiments`.
UNNAMED = ""
# In place of an experiment's name, for a piece of `evidence`.
EVIDENCE = None
# Likewise for a row whose result is missing, where time passes all the same.
NO_RESULT = "="
ExperimentName = str | None

Kind = Literal["labels", "counts", "measurements"]


class Distribution(NamedTuple):
    family: type[Family]
    arguments: dict[str, Term]
    place: str = ""


class Row(NamedTuple):
    """A probability for each outcome named; `rest` takes what a row with parameters leaves."""

    terms: dict[str, Term]
    rest: str | None
    place: str
    # Of the terms that are formulas.
    places: Mapping[str, str] = {}
    # Whether the terms are counts of things in an urn, which are drawn and not put back.
    urn: bool = False


class ParameterRow(NamedTuple):
    """A row that is itself a parameter, with a Dirichlet prior."""

    parameter: str
    place: str


StatedLikelihood = Row | Distribution | ParameterRow


class Scale(NamedTuple):
    """Decision points. Levels that are words have no edges."""

    labels: tuple[str, ...]
    edges: tuple[float, ...]
    # The least and greatest values that still count as the end levels.
    reach: tuple[float, float]
    levels: tuple[float, ...] = ()
    leakage: str = "keep"

    def position(self, values: Sequence[str] | Broadcastable) -> Array:
        """The bin of each value, which for levels is the nearest, with halves going up."""
        if not self.edges:
            assert not isinstance(values, float | int), "a scale without edges has only labels"
            order = {label: i for i, label in enumerate(self.labels)}
            return np.fromiter(map(order.__getitem__, values), np.intp, len(values))
        return np.searchsorted(self.edges[1:-1], values, side="right")


class Experiment(NamedTuple):
    name: str
    kind: Kind
    outcomes: tuple[str, ...]
    # One for each named hypothesis, or one in terms of the parameters.
    likelihoods: tuple[StatedLikelihood, ...]
    scale: Scale | None = None
    # The columns of an observation that its likelihoods name.
    predictors: tuple[str, ...] = ()

    @property
    def parameters(self) -> frozenset[str]:
        """The unknowns that its first likelihood names."""
        return names_in(*terms_of(self.likelihoods[0])).difference(self.predictors)

    def at(self, case: Mapping[str, Term]) -> "Experiment":
        """With these in place of the names that they are given for."""
        likelihoods = tuple(_with_values(each, case) for each in self.likelihoods)
        return self._replace(likelihoods=likelihoods, predictors=tuple(k for k in self.predictors if k not in case))


def _with_values(stated: StatedLikelihood, values: Mapping[str, Term]) -> StatedLikelihood:
    if isinstance(stated, Row):
        return stated._replace(terms={key: substituted(term, values) for key, term in stated.terms.items()})
    if isinstance(stated, Distribution):
        return stated._replace(arguments={key: substituted(term, values) for key, term in stated.arguments.items()})
    return stated


def terms_of(likelihood: StatedLikelihood) -> list[Term]:
    if isinstance(likelihood, ParameterRow):
        return [named(likelihood.parameter)]
    return list((likelihood.terms if isinstance(likelihood, Row) else likelihood.arguments).values())


class Weighing(NamedTuple):
    """A piece of evidence: a term for each named hypothesis, or one in terms of the parameters."""

    terms: tuple[Term, ...]
    place: str


Evidence = dict[str, Weighing]


class Grid(NamedTuple):
    start: Fraction
    step: Fraction
    points: int


# A family, a weight in the parameter's own name, a probability for each point, a Dirichlet's counts, or None for flat.
Prior = Distribution | Formula | list[Fraction] | dict[str, Fraction] | None


class Parameter(NamedTuple):
    """An unknown. Fixed and derived ones are written out wherever they are named."""

    name: str
    # None where its prior decides what values it takes.
    points: Grid | tuple[Fraction, ...] | None
    prior: Prior
    place: str
    # Where its prior is cut off.
    low: Term | None = None
    high: Term | None = None

    @property
    def continuous(self) -> bool:
        return self.points is None and not (isinstance(self.prior, Distribution) and self.prior.family.discrete)

    @property
    def parents(self) -> frozenset[str]:
        """The other unknowns that its prior names."""
        own = self.prior.arguments.values() if isinstance(self.prior, Distribution) else ()
        weight = self.prior if isinstance(self.prior, Formula) else None
        return names_in(*own, weight, self.low, self.high) - {self.name}


def parents_first(parameters: Sequence[Parameter]) -> list[Parameter]:
    ordered: dict[str, Parameter] = {}
    while len(ordered) < len(parameters):
        ordered |= {each.name: each for each in parameters if each.parents <= ordered.keys()}
    return list(ordered.values())


class Hypothesis(NamedTuple):
    name: str
    prior: Fraction
    title: str = ""
    description: str = ""
    # As a spec's, with the top-level ones among them.
    parameters: tuple[Parameter, ...] = ()
    definitions: Mapping[str, Term] = {}


class Decision(NamedTuple):
    """`amounts` is by action, then by state as typed: only the model knows all its states."""

    measure: str
    depends_on: str
    amounts: dict[str, dict[str, tuple[Fraction, str]]]
    costs: dict[str, Fraction]
    experiment: str | None
    place: str
    # For the actions that have one formula in place of a row, and so no cells in `amounts`.
    formulas: Mapping[str, Term] = {}


class StoredFile(NamedTuple):
    path: str
    place: str


class FileOptions(NamedTuple):
    """How to read a table. None is for what was not said."""

    column: str | None = None
    count_column: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    missing: tuple[str, ...] | None = None
    sheet: str | None = None
    # The columns whose cells are taken exactly as typed.
    categories: tuple[str, ...] = ()

    def over(self, other: "FileOptions") -> "FileOptions":
        return other._replace(**{key: value for key, value in self._asdict().items() if value not in (None, ())})


class Columns(NamedTuple):
    """What an observation carries beside its outcome."""

    predictors: tuple[str, ...] = ()
    # The column that names its group, and the parameters that all groups have in common.
    by: str | None = None
    shared: tuple[str, ...] = ()
    # A formula of a file's columns. Where it holds, the true value is greater than the one recorded.
    censored: Term | None = None
    # For each column that holds text, what formulas compare it with.
    texts: Mapping[str, frozenset[str]] = {}


class Change(NamedTuple):
    """How the true hypothesis changes after each observation: a row for each, over the hypotheses."""

    transition: list[list[Fraction]]
    # Where a saved spec left off.
    observations: int = 0
    log_posterior: tuple[float, ...] = ()
    log_evidence: float = 0.0


class Spec(NamedTuple):
    """Named hypotheses or parameters, and the experiments that tell them apart."""

    source: Node
    title: str
    description: str
    hypotheses: tuple[Hypothesis, ...]
    parameters: tuple[Parameter, ...]
    # What each fixed or derived parameter stands for.
    definitions: Mapping[str, Term]
    experiments: dict[str, Experiment]
    evidence: Evidence
    decision: Decision | None
    # The experiments that give a fresh result when run again.
    repeatable: frozenset[str]
    data: Node | None
    counts: Node | None
    data_file: StoredFile | None
    file_options: FileOptions
    # Whether each of its numbers is exactly the fraction that stands for it.
    rational: bool
    columns: Columns = Columns()
    change: Change | None = None

    def at(self, case: Mapping[str, Term]) -> "Spec":
        return self._replace(experiments={name: each.at(case) for name, each in self.experiments.items()})

    def given(self, index: int) -> "Spec":
        """The model that one named hypothesis is."""
        own = self.hypotheses[index]
        experiments = {k: each._replace(likelihoods=(each.likelihoods[index],)) for k, each in self.experiments.items()}
        evidence = {name: each._replace(terms=(each.terms[index],)) for name, each in self.evidence.items()}
        return self._replace(
            hypotheses=(),
            parameters=own.parameters,
            definitions=own.definitions,
            experiments=experiments,
            evidence=evidence,
        )


class ModelKind(NamedTuple):
    name: str
    predicts: Literal["measurements", "levels", "yes or no", "counts"]
    # What the exponential of a slope is.
    ratio: str = ""


class Predictor(NamedTuple):
    """The column of this name; or where there is none, a formula of columns."""

    text: str
    place: str
    # The formula, under its text; or each part of a product. Where it is no formula, why not.
    factors: "Mapping[str, Formula] | BayesError"
    # For each column that holds text, what the formula compares it with.
    texts: Mapping[str, frozenset[str]] = {}


class RegressionSpec(NamedTuple):
    source: Node
    title: str
    description: str
    model: ModelKind
    outcome: str
    predictors: tuple[Predictor, ...]
    exposure: str | None
    scale: Scale | None
    normal_approximation: bool
    decision: Decision | None
    data_file: StoredFile | None
    file_options: FileOptions

    @property
    def gives_number(self) -> bool:
        """Whether it predicts a number, which levels or cuts may then group."""
        return self.model.predicts in ("measurements", "counts")
