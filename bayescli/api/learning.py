"""Feeding observations to a spec without predictors. Its own data always come first."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bayescli.api.models import Earlier, Model
from bayescli.api.options import ONLY_WITH_PREDICTORS, READING, Options
from bayescli.api.session import Session, check_distinct
from bayescli.data.files import Frame, Origin
from bayescli.data.reading import Reading
from bayescli.data.sources import InMemory, Source, inline_sources
from bayescli.data.vocabulary import Vocabulary
from bayescli.engine.questions.learn import Learner
from bayescli.errors import BayesError
from bayescli.results.view import Audience, View
from bayescli.spec.nodes import Node
from bayescli.spec.observations import GROUP, Observations, tallied
from bayescli.spec.types import Spec


class Sources(NamedTuple):
    # What the model holds, and what was given beside it.
    own: list[Source]
    given: list[Source]
    files: list[Origin]

    @property
    def every(self) -> list[Source]:
        return self.own + self.given


def check_file_options(options: Options, models: Sequence[Model]) -> None:
    own_file = any(model.spec.data_file and not model.earlier for model in models)
    if not (own_file or options.given("data_file", "cases", "test")):
        options.refuse("describes a data file, and none was given", *READING)


def sources_of(
    session: Session, model: Model, options: Options, reading: Reading, scoring: bool = False, checking: bool = False
) -> Sources:
    spec, given_files = model.spec, list(options.data_file or ())
    assert isinstance(spec, Spec)
    if spec.columns.shared and not spec.columns.by and not checking:
        raise BayesError(
            "this spec pools groups, and nothing says which they are", "Name their column with --by.", spec.source.file
        )
    vocabulary = Vocabulary(spec)
    if model.earlier and GROUP in model.earlier.seen.columns:
        for name in dict.fromkeys(model.earlier.seen.columns[GROUP].tolist()):
            vocabulary.group(name)

    def log(origin: Origin, how: Reading) -> Source:
        from bayescli.data.logs import LogFile

        return LogFile(origin, vocabulary, how)

    own: list[Source]
    if model.earlier:
        own, own_files = [InMemory(model.earlier.seen, model.name, ordered=False)], list(model.earlier.files)
    else:
        own_counts = [spec.counts] if spec.counts and spec.counts.value else []
        own, own_files = inline_sources([spec.data] if spec.data else [], own_counts, vocabulary), []
    if path := model.own_file(session):
        own.append(log(path, reading.for_own_file(spec)))
        own_files.append(path)
    check_distinct(own_files, given_files) if scoring else check_distinct(own_files + given_files)
    if any(isinstance(new, Frame) and new.is_among(own_files) for new in given_files):
        session.note("this very table was already learned from; unless it has changed since, its rows count twice")

    data = [Node(text, "--data") for text in options.data or ()]
    counts = [Node(each, "--counts") if isinstance(each, str) else each for each in options.counts or ()]
    given = inline_sources(data, counts, vocabulary)
    given += [log(origin, reading.for_other_files(spec)) for origin in given_files]
    return Sources(own, given, own_files + given_files)


def learn_all(learner: Learner, sources: Iterable[Source]) -> Observations:
    every = []
    for source in sources:
        if len(seen := source.counts()):
            learner.learn(seen)
            every.append(seen)
    return tallied(every)


def learned(session: Session, model: Model, options: Options, reading: Reading) -> tuple[Learner, Earlier]:
    learner, sources = Learner(model.spec), sources_of(session, model, options, reading)
    seen = learn_all(learner, sources.every)
    learner.note_doubts(session.note)
    return learner, Earlier(seen, sources.files)


def cases_of(spec: Spec, options: Options, every: Sequence[str] = ()) -> Observations | None:
    """Those of `--at`. `every` is the predictors of all the specs that are asked."""
    columns = spec.columns
    if not (columns.predictors or every):
        options.refuse(ONLY_WITH_PREDICTORS, "at")
    if not options.at or not columns.predictors:
        return None
    from bayescli.data.cases import typed_cases

    return typed_cases(
        options.at, {name: name in columns.texts for name in columns.predictors}, every or columns.predictors
    )


def view_of(spec: Spec, options: Options, audience: Audience) -> View:
    """With its one case, if it has one."""
    view, cases = options.view(audience), cases_of(spec, options)
    if not spec.columns.by:
        options.refuse("compares groups, and there are none: name their column with --by", "against")
    if cases is None:
        return view
    from bayescli.engine.rows import case_of

    if len(cases) > 1:
        raise BayesError("this is about one case", "Give --at once, or use bayes predict.")
    return view._replace(case=case_of(cases, 0))


def cases_asked(spec: Spec, options: Options, predictors: list[str], reading: Reading) -> Observations | None:
    """Those of `--at` or `--cases`, one of which a spec with predictors needs."""
    own = spec.columns.predictors
    options.check_cases()
    if own and not options.at and options.cases is None:
        raise BayesError(
            "there is no case to predict", f"Give --at {','.join(f'{name}=...' for name in own)}, or --cases FILE."
        )
    if options.cases is None or not own:
        return cases_of(spec, options, predictors)
    from bayescli.data.rows import read_predictors

    return read_predictors(options.cases, reading, {name: name in spec.columns.texts for name in own})
