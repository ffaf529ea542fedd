"""Everything that can be asked for, under the names of the command's options."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from bayescli import limits
from bayescli.data.files import Origin
from bayescli.engine.summary import IntervalKind
from bayescli.errors import BayesError, listed, quoted
from bayescli.results.view import Audience, View
from bayescli.spec.labels import Labels
from bayescli.spec.nodes import Node
from bayescli.spec.numbers import label_number
from bayescli.spec.types import FileOptions

# Why an option is refused, where more than one verb says so.
NOT_WITH_PREDICTORS = "does not apply to a model with predictors"
ONLY_WITH_PREDICTORS = "is for a model with predictors"
NOT_WHEN_CONTINUOUS = "needs a list of hypotheses, and this spec's parameters are continuous"
NO_PROBABILITIES = "goes beside predicted probabilities, and this spec gives none"

CUTTING = ("levels", "cuts", "leakage")
SUMMARISING = ("interval", "hdi", "quantiles")
SHOWING = ("top", "explain", "tree", "words", *SUMMARISING)
AHEAD = ("next", "of", "sequence", "experiment")
READING = ("column", "count_column", "encoding", "decimal", "header", "skip", "missing", "sheet")
# These say something when they are off, too.
_SWITCHES = ("header", "steps")


def size_of(text: str) -> int:
    """One of the numbers of `--next`."""
    size = label_number(text)
    if size is None or size % 1 or not 1 <= size <= limits.NEXT:
        found = f"{quoted(text)} is not a number of results that can be looked ahead to"
        raise BayesError(found, f"Give a whole number from 1 to {limits.NEXT:,}.", "--next")
    return int(size)


class Options(NamedTuple):
    data: Sequence[str] | None = None
    counts: Sequence[str | Node] | None = None
    data_file: Sequence[Origin] | None = None
    column: str | None = None
    count_column: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int | None = None
    missing: Sequence[str] | None = None
    sheet: str | None = None
    set: Sequence[str | Node] | None = None
    by: str | None = None
    against: str | None = None
    levels: str | Sequence[str] | None = None
    cuts: str | Sequence[str] | None = None
    leakage: str | None = None
    top: str | None = None
    explain: bool = False
    tree: bool = False
    words: str | None = None
    interval: str | None = None
    hdi: bool = False
    quantiles: str | Sequence[str] | None = None
    show: str | Sequence[str] | None = None
    blank: bool = False
    # Not an option: the lines that a worksheet opens with.
    problem: Sequence[str] = ()
    digits: int | None = None
    fractions: bool = False
    steps: bool | None = None
    odds: str | None = None
    query: Sequence[str] | None = None
    next: str | None = None
    depth: int | None = None
    highest: str | None = None
    lowest: str | None = None
    vary: str | None = None
    of: str | None = None
    sequence: str | Sequence[str] | None = None
    experiment: str | None = None
    at: Sequence[str | Mapping[str, str]] | None = None
    cases: Origin | None = None
    n: int | None = None
    seed: int | None = None
    given_hypothesis: str | None = None
    groups: str | Sequence[str] | None = None

    test: Origin | None = None
    folds: int | None = None
    loo: bool = False
    forecasts: Sequence[Origin] | None = None
    # One for each forecaster.
    outcomes: Sequence[str | Sequence[str]] | None = None
    from_odds: bool = False

    def given(self, *names: str) -> list[str]:
        """Those of these that were given, as the command spells them."""
        flags = []
        for name in names:
            value = getattr(self, name)
            if value is not None and (value is not False or name in _SWITCHES):
                flags.append(("--no-" if value is False else "--") + name.removesuffix("_hypothesis").replace("_", "-"))
        return flags

    def check_cases(self) -> None:
        if self.at and self.cases is not None:
            raise BayesError("--at and --cases are both given", "Put all the cases in the file, or type them all.")

    def chosen_among(self, experiments: Iterable[str]) -> list[str]:
        """The one that `--experiment` names, or else all."""
        try:
            if self.experiment is not None:
                return [Labels(experiments, "experiment").require(self.experiment)]
        except BayesError as error:
            raise error.at("--experiment") from None
        return list(experiments)

    def refuse(self, why: str, *names: str) -> None:
        """No option is silently ignored."""
        if flags := self.given(*names):
            raise BayesError(f"{flags[0]} {why}", f"Leave out {listed(flags)}.")

    def require_exact(self, exact: bool) -> None:
        if self.fractions and not exact:
            found = "--fractions needs an exact answer, and this problem is too large for one, or not rational"
            raise BayesError(found, "Leave out --fractions; --digits shows more digits.")

    def file_options(self) -> FileOptions:
        missing = tuple(self.missing) if self.missing else None
        return FileOptions(
            self.column, self.count_column, self.encoding, self.decimal, self.header, self.skip, missing, self.sheet
        )

    def overrides(self) -> dict[str, Node]:
        """What replaces the spec's own levels, cuts, leakage and numbers."""
        nodes = {}
        if self.by is not None:
            nodes["by"] = Node(self.by, "--by")
        if self.set:
            nodes["set"] = Node([Node(each, "--set") if isinstance(each, str) else each for each in self.set], "--set")
        for key, given in (("levels", self.levels), ("cuts", self.cuts)):
            if given is not None:
                items = given.strip("[] ").split(",") if isinstance(given, str) else given
                nodes[key] = Node([Node(item, f"--{key}") for item in items], f"--{key}")
        return nodes | ({"leakage": Node(self.leakage, "--leakage")} if self.leakage else {})

    def view(self, audience: Audience) -> View:
        interval = IntervalKind(self._interval_mass(), self.hdi, self._quantiles())
        return View(
            audience,
            self._top(),
            self.explain,
            self.tree,
            self.words,
            interval,
            self.odds,
            self.query or (),
            against=self.against,
            show=self.tables(),
            blank=self.blank,
            problem=self.problem,
            fractions=self.fractions,
        )

    def tables(self) -> list[str]:
        names = self.show.split(",") if isinstance(self.show, str) else self.show or ()
        return [name.strip().lower() for name in names]

    def check_tables(self, verb: str) -> None:
        for name in self.tables():
            from bayescli.report.choosing import NAMES

            if name not in NAMES[verb]:
                error = Labels(NAMES[verb], "table").unknown(name)
                raise BayesError(error.found, f"Use {listed(NAMES[verb], 'or', 30)}.", "--show")

    def _top(self) -> int | None:
        if self.top is None:
            return None
        if self.top.lower() == "all":
            return 0
        top = label_number(self.top)
        if top is None or top < 1 or top % 1:
            raise BayesError(f"{quoted(self.top)} is not a number of rows", "Write 1 or more, or all.", "--top")
        return int(top)

    def _quantiles(self) -> tuple[float, ...]:
        texts = self.quantiles.strip("[] ").split(",") if isinstance(self.quantiles, str) else self.quantiles or ()
        if len(texts) > limits.QUANTILES:
            raise BayesError(f"there are more than {limits.QUANTILES} levels", "Ask for fewer.", "--quantiles")
        levels = []
        for text in texts:
            level = label_number(text)
            if level is None or not 5e-7 <= float(level) <= 1 - 5e-7:
                remedy = "Write levels between 0 and 1, such as 0.25,0.75 or 25%,75%."
                raise BayesError(f"{quoted(text)} is not the level of a quantile", remedy, "--quantiles")
            levels.append(float(level))
        return tuple(levels)

    def _interval_mass(self) -> float:
        mass = 0.9 if self.interval is None else label_number(self.interval)
        if mass is None or not 1e-6 <= float(mass) <= 1 - 1e-6:
            remedy = "Write one from 0.000001 to 0.999999, such as 0.95 or 95%."
            raise BayesError(f"{quoted(self.interval or '')} is not the mass of an interval", remedy, "--interval")
        return float(mass)
