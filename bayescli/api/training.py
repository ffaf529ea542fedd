"""Feeding rows to a spec with predictors."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

from bayescli.api.models import Earlier, Model
from bayescli.api.options import NOT_WITH_PREDICTORS, Options
from bayescli.api.session import Session, check_distinct
from bayescli.data.cases import typed_cases
from bayescli.data.categories import with_one_spelling
from bayescli.data.count_tables import CountColumn
from bayescli.data.files import Origin
from bayescli.data.reading import Reading
from bayescli.data.rows import FileRows, check_scale, read_rows
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.questions.learn import Learner
from bayescli.errors import BayesError, Note, listed
from bayescli.lazy import Array, np
from bayescli.spec.observations import Observations, joined
from bayescli.spec.regression import with_two_levels
from bayescli.spec.types import RegressionSpec
from bayescli.spec.vectors import Same


class Training(NamedTuple):
    model: Model
    spec: RegressionSpec
    learned: Earlier

    @property
    def rows(self) -> Observations:
        return self.learned.seen

    def read(self, origin: Origin, reading: Reading, with_outcome: bool, by: str | None = None) -> FileRows:
        """Cases or test rows, whose columns are of the kinds that these are."""
        how = reading.for_other_files(self.spec)
        counts = CountColumn.of(how.options.count_column or self.spec.file_options.count_column, optional=True)
        return read_rows(origin, how, self.spec, dict(self.learned.is_text), counts if with_outcome else None, by)

    def fitted(self, note: Note) -> tuple[Belief, Model]:
        belief = self.learned.belief
        if belief is None:
            learner = Learner(self.spec)
            learner.learn(self.rows)
            learner.note_doubts(note)
            belief = learner.belief
        return belief, self.model._replace(earlier=self.learned._replace(belief=belief))


def check_options(options: Options, scoring: bool = False) -> None:
    if not scoring:
        options.refuse("does not part a regression into groups: list the column under predictors", "by")
    from_columns = f"{NOT_WITH_PREDICTORS}, which learns from the columns of a table"
    options.refuse(from_columns, "data", "counts", "column")
    options.refuse(f"{NOT_WITH_PREDICTORS}, whose answers are not rational", "fractions")


def training_of(session: Session, model: Model, options: Options, reading: Reading, by: str | None = None) -> Training:
    """`by` is a column to keep beside the rows, for scores."""
    spec, earlier = model.spec, model.earlier
    if not isinstance(spec, RegressionSpec):
        found = "this spec has no predictors, and another does"
        raise BayesError(found, "Ask about each kind apart.", spec.source.file)
    if earlier and by is not None:
        raise BayesError("what was learned earlier has no groups", "Start again from the spec.", "--by")
    if earlier:
        spec = with_two_levels(spec, str(earlier.seen.outcome[0]))
    if earlier and earlier.belief is None and spec.scale and spec.scale.edges:
        # Its levels have been replaced.
        check_scale(earlier.seen, spec.outcome, spec.scale, session.note)
    files = [(origin, reading.for_other_files(spec)) for origin in options.data_file or ()]
    if path := model.own_file(session):
        files.insert(0, (path, reading.for_own_file(spec)))
    if earlier and not files:
        return Training(model, spec, earlier)
    if not files:
        remedy = "Give --data-file, or name a data_file in the spec."
        raise BayesError("there are no rows to learn from", remedy, spec.source.file)
    origins = [*(earlier.files if earlier else ()), *(origin for origin, _ in files)]
    check_distinct(origins)
    is_text = dict(earlier.is_text) if earlier else {}
    read = []
    for origin, how in files:
        # The column may have been named for the spec's own file, or for those beside it.
        named = how.options.count_column or options.count_column or spec.file_options.count_column
        read.append(read_rows(origin, how, spec, is_text, CountColumn.of(named, not how.options.count_column), by))
        spec = with_two_levels(spec, str(read[-1].rows.outcome[0]))
    if len(read) > 1:
        sizes = (f"{each.rows.total:,} rows of {each.table.name}" for each in read)
        session.note(f"{model.name} learns from {listed(sizes)}")
    rows = joined([*([earlier.seen] if earlier else ()), *(each.rows for each in read)])
    skipped = sum(each.skipped for each in read) + (earlier.skipped if earlier else 0)
    return Training(model, spec, Earlier(with_one_spelling(rows, spec, session.note), origins, is_text, skipped))


def cases_at(options: Options, training: Training, every: Sequence[Training]) -> Observations:
    predictors = list(dict.fromkeys(name for each in every for name in each.learned.is_text))
    if not options.at and predictors:
        example = ",".join(f"{name}=..." for name in predictors)
        raise BayesError("there is no case to predict", f"Give --at {example}, or --cases FILE.")
    if not predictors:
        options.refuse("gives predictors, and this model has none", "at")
    return typed_cases(options.at or [""], training.learned.is_text, predictors)


def shared_rows(every: Sequence[Observations], note: Note) -> list[Observations]:
    """Only the rows that are complete for all the models, so that they stand side by side."""
    if len(every) == 1:
        return list(every)
    if len({rows.weight is None for rows in every}) > 1:
        found = "one model weighs these rows by a column of counts, and another does not"
        raise BayesError(found, "Give them all the same count_column.", every[0].origin)
    keys = [rows.line + (_file_numbers(rows) << 40) for rows in every]
    common = reduce(np.intersect1d, keys)
    if not len(common):
        raise BayesError("no row is complete for all the models", "Fill in the missing values.", every[0].origin)
    if any(len(each) > len(common) for each in keys):
        note(f"{every[0].source[0]}: used the {len(common):,} rows that are complete for every model")
    return [
        rows if len(rows) == len(common) else rows.take(np.isin(own, common))
        for rows, own in zip(every, keys, strict=True)
    ]


def _file_numbers(rows: Observations) -> Array:
    """Each file's rows lie together, with their lines rising."""
    if isinstance(rows.source, Same):
        return np.zeros(len(rows), np.int64)
    names = np.array(rows.source, object)
    return np.cumsum(np.append(False, (names[1:] != names[:-1]) | (np.diff(rows.line) <= 0)))
