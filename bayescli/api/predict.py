"""What happens next?"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction

from bayescli import limits
from bayescli.api.learning import cases_asked, check_file_options, learned
from bayescli.api.models import Answer, Model
from bayescli.api.options import (
    AHEAD,
    NO_PROBABILITIES,
    NOT_WHEN_CONTINUOUS,
    NOT_WITH_PREDICTORS,
    ONLY_WITH_PREDICTORS,
    SUMMARISING,
    Options,
    size_of,
)
from bayescli.api.session import Session
from bayescli.data.future import results_to_count, sequence_of
from bayescli.data.vocabulary import Vocabulary
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.hypotheses import groups_in
from bayescli.engine.numerics.column import ExactColumn
from bayescli.engine.questions.formulas import Query, Reader, results_in
from bayescli.engine.questions.learn import Learner, placed
from bayescli.engine.questions.predict import Asked, case_predictions, predictions
from bayescli.engine.rows import case_of
from bayescli.errors import BayesError, Note, listed, quoted
from bayescli.results.cases import CasePredictions, OwnCells
from bayescli.results.predict import Prediction, Predictions
from bayescli.results.view import Audience, View
from bayescli.spec.formula import Term
from bayescli.spec.observations import Observations, value_text
from bayescli.spec.types import UNNAMED, Spec


def predict(session: Session, models: Sequence[Model], options: Options, audience: Audience) -> Answer:
    check_file_options(options, models)
    if any(re.search(r"\bP\(", text) for text in options.query or ()):
        from bayescli.api.trial import trial

        return trial(session, models, options, audience)
    if not all(isinstance(model.spec, Spec) for model in models):
        return _predict_cases(session, models, options, audience)
    view, reading = options.view(audience), session.reading(options, len(models))
    learners, earliers = zip(*(learned(session, model, options, reading) for model in models), strict=True)
    if any((each.prior.grouping.new if each.prior.grouping else each.prior).listed is None for each in learners):
        options.refuse(NOT_WHEN_CONTINUOUS, "tree")
    title, description = (models[0].spec.title, models[0].spec.description) if len(models) == 1 else ("", "")
    specs = [model.spec for model in models if isinstance(model.spec, Spec)]
    predictors = list(dict.fromkeys(name for spec in specs for name in spec.columns.predictors))
    if not predictors:
        options.refuse(ONLY_WITH_PREDICTORS, "at", "cases")
    found: list[Prediction] = []
    for model, spec, learner in zip(models, specs, learners, strict=True):
        found += _of_one(
            model.name, learner, cases_asked(spec, options, predictors, reading), options, view, session.note
        )
    record = Predictions(view, title, description, found)
    _check_shown(options, record.predictions)
    known = [model._replace(earlier=earlier) for model, earlier in zip(models, earliers, strict=True)]
    return Answer(record, lambda other: record._replace(view=options.view(other)), known)


def _of_one(
    model: str, learner: Learner, cases: Observations | None, options: Options, view: View, note: Note
) -> list[Prediction]:
    """For each group and each case. Groups with the same data share the work."""
    grouping = learner.belief.grouping
    prior = learner.prior.grouping.new if learner.prior.grouping else learner.prior
    whose: list[tuple[str | None, Belief, int]] = [(None, learner.belief, learner.observations)]
    if grouping:
        whose = [
            (name, grouping.beliefs[at], n)
            for name, at, n in zip(grouping.names, grouping.which, grouping.observations, strict=True)
        ]
        if vague := [quoted(name or "") for name, belief, _ in whose if not belief.proper]:
            note(f"too few data for an improper prior, so there is no answer for {listed(vague, most=6)}")
        whose = [each for each in whose if each[1].proper] or [(None, grouping.new, 0)]
    if len({belief for _, belief, _ in whose}) * (len(cases) if cases else 1) > limits.PREDICTIONS:
        found = f"there are more than {limits.PREDICTIONS:,} different groups and cases to predict"
        raise BayesError(found, "Ask about fewer. For each group's next result alone, use bayes update --json.")
    every = []
    for row in range(len(cases) if cases else 1):
        case = case_of(cases, row) if cases else {}
        asked, done = _asked(learner, options, case), {}
        for group, belief, n in whose:
            if belief not in done:
                with placed(cases.place(row) if cases else ""):
                    before, after = (each.at(case) if case else each for each in (prior, belief))
                    done[belief] = predictions(model, before, after, n, asked, view, note)
            at, line = (cases.predictors(row), int(cases.line[row])) if cases else ({}, 0)
            every += [each._replace(group=group, at=at, line=line) for each in done[belief]]
    return every


def _asked(learner: Learner, options: Options, case: Mapping[str, Term]) -> Asked:
    spec = learner.spec
    assert isinstance(spec, Spec)
    with placed("--query"):
        claims = [
            _claim(Reader(spec, learner.prior, results=True, case=case).query(text), options)
            for text in options.query or ()
        ]
    if (options.next is None) != (options.of is None):
        outcome = next((each.outcomes[0] for each in spec.experiments.values() if each.outcomes), "0")
        remedy = f"To count one result among the next, write --next {options.next or 10} --of {options.of or outcome}."
        raise BayesError("--next and --of go together", remedy)
    vocabulary, names = Vocabulary(spec), list(spec.experiments)
    if not names:
        options.refuse("needs likelihood rows, and this spec has only evidence", *AHEAD)
    elif names == [UNNAMED]:
        options.refuse("picks one of several experiments, and this spec names none", "experiment")
    names = options.chosen_among(names)
    with placed("--of"):
        targets = {} if options.of is None else results_to_count(options.of, vocabulary, names)
    with placed("--sequence"):
        sequence = [] if options.sequence is None else sequence_of(options.sequence, vocabulary, names)
    return Asked(names, targets, size_of(options.next or "1"), sequence, claims)


def _claim(query: Query, options: Options) -> Query:
    if not query.is_claim:
        remedy = f"Compare it, as in '{query.text} > 0'. For a summary of a formula of parameters, use bayes update."
        raise BayesError(f"{quoted(query.text)} is a quantity, and not a claim", remedy)
    if groups_in(query.term):
        raise BayesError(
            f"{quoted(query.text)} names a group, and here each is asked about apart", "Ask it with bayes update."
        )
    if options.next is not None and results_in(query.term):
        remedy = "To count a result among the next ones, name it with --of; or leave out --next."
        raise BayesError(f"{quoted(query.text)} is about one next result, and --next is about several", remedy)
    return query


def _check_shown(options: Options, found: Sequence[Prediction]) -> None:
    if not any(each.summary or each.how_many for each in found):
        options.refuse("needs a number to predict, or --next", *SUMMARISING)
    if not any(each.forecast for each in found):
        options.refuse(NO_PROBABILITIES, "words", "explain")
    if not options.tree and (options.top or "").lower() != "all":
        options.refuse("chooses hypotheses, and a prediction shows them only with --tree", "top")
    columns = [part.probabilities for each in found if (part := each.how_many or each.forecast)]
    sequences = [each.sequence.probability for each in found if each.sequence]
    sequences += [chance for each in found for chance in each.queries.values()]
    options.require_exact(any(isinstance(each, ExactColumn | Fraction) for each in (*columns, *sequences)))


def _predict_cases(session: Session, models: Sequence[Model], options: Options, audience: Audience) -> Answer:
    from bayescli.api.training import cases_at, check_options, shared_rows, training_of
    from bayescli.data.cases import case_cells

    options.refuse(NOT_WITH_PREDICTORS, *AHEAD, "explain", "tree")
    options.refuse(
        "asks a regression about its coefficients, in bayes update; to ask about an outcome, give --cuts", "query"
    )
    check_options(options)
    options.check_cases()
    view, reading = options.view(audience), session.reading(options, len(models))
    trainings = [training_of(session, model, options, reading) for model in models]
    if not any(each.spec.gives_number for each in trainings):
        options.refuse("needs a predicted number, and this model predicts levels", *SUMMARISING)
    if not any(each.spec.scale for each in trainings):
        options.refuse("goes beside predicted probabilities: give levels or cuts", "words")
    files = [each.read(options.cases, reading, False) for each in trainings if options.cases is not None]
    if files:
        cases = shared_rows([file.rows for file in files], session.note)
    else:
        cases = [cases_at(options, each, trainings) for each in trainings]
    found, known = [], []
    for training, own in zip(trainings, cases, strict=True):
        belief, model = training.fitted(session.note)
        found.append(case_predictions(model.name, training.spec, belief, own, view, session.note))
        known.append(model)
    typed = {name: column for own in cases for name, column in own.columns.items()}

    def cells() -> Iterator[OwnCells]:
        if files:
            return case_cells(files[0].table, files[0].blocks, cases[0].line)
        return iter([(len(cases[0]), [list(map(value_text, column.tolist())) for column in typed.values()])])

    record = CasePredictions(view, found, files[0].table.header if files else list(typed), cells)
    return Answer(record, lambda other: record._replace(view=options.view(other)), known)
