"""How good were the predictions, on data that the model had not seen?"""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from bayescli.api.forecasts import stated_totals
from bayescli.api.learning import learn_all, sources_of
from bayescli.api.models import Answer, Model
from bayescli.api.options import READING, Options
from bayescli.api.session import Session, check_distinct
from bayescli.data.files import Origin, identity
from bayescli.data.rows import note_past_the_end
from bayescli.engine.questions.score import scored
from bayescli.engine.score_totals import ScoreTotals
from bayescli.engine.scores import UNORDERED, differing_outcomes, same_order
from bayescli.errors import BayesError
from bayescli.results.view import Audience
from bayescli.spec.labels import code_of, folded
from bayescli.spec.types import RegressionSpec, Spec

_HOLDING = ("test", "folds", "loo")
_NO_ORDER = "gives data with no order, and each datum must be predicted before the next"


def score(session: Session, models: Sequence[Model], options: Options, audience: Audience) -> Answer:
    options.refuse("does not apply to scores, which are not rational", "fractions")
    view = options.view(audience)
    if options.forecasts:
        if models:
            remedy = "Score each apart; give --forecasts once for each file."
            raise BayesError("--forecasts scores a file of forecasts, and takes no spec", remedy)
        totals, method = stated_totals(session, options.forecasts, options), "forecasts"
    else:
        options.refuse("goes with --forecasts", "outcomes", "from_odds")
        if all(isinstance(model.spec, Spec) for model in models):
            totals, method = _ahead(session, models, options), "ahead"
        else:
            totals = _held_out(session, models, options)
            method = options.given(*_HOLDING)[0].removeprefix("--")
    if not totals[0].ordered:
        session.note(UNORDERED)
    by = options.by or next((each.spec.columns.by for each in models if isinstance(each.spec, Spec)), None)
    record = scored(totals, method, view, by)
    return Answer(record, lambda other: record._replace(view=options.view(other)))


def _ahead(session: Session, models: Sequence[Model], options: Options) -> list[ScoreTotals]:
    """Specs without predictors, one observation ahead."""
    from bayescli.engine.questions.learn import Learner
    from bayescli.engine.questions.prequential import ByGroup, Prequential, check_same_outcomes, common_outcomes

    options.refuse("is for a model with predictors; this spec is scored one datum ahead, on its data", *_HOLDING)
    options.refuse(_NO_ORDER, "counts")
    if not options.data_file:
        options.refuse("describes a data file, and none was given", *READING)
    reading, learners = session.reading(options, len(models)), [Learner(model.spec) for model in models]
    check_same_outcomes({model.name: each.prior.experiments for model, each in zip(models, learners, strict=True)})
    sources = [sources_of(session, model, options, reading, scoring=True) for model in models]
    if not all(source.ordered for each in sources for source in each.given):
        raise BayesError(f"a column of counts, or k/n, {_NO_ORDER}", "Give the observations one at a time.")
    trained_on = [learn_all(learner, each.own) for learner, each in zip(learners, sources, strict=True)]
    starts = [each.belief.grouping.new if each.belief.grouping else each.belief for each in learners]
    if len({each.spec.columns.by for each in learners if isinstance(each.spec, Spec)}) > 1:
        raise BayesError("these specs do not have the same groups", "Give --by, or score them one at a time.")
    for learner, start in zip(learners, starts, strict=True):
        if learner.belief.grouping and learner.belief.grouping.pooled:
            found = "pooled groups would have to be integrated again for each datum, so they are not scored"
            raise BayesError(found, "Leave out shared, to score the groups apart.", learner.spec.source.file)
        if not start.proper:
            remedy = "Give it a proper prior, or put its first data in the spec, where they only train it."
            raise BayesError(
                "an improper prior gives the first data no probability to score", remedy, learner.spec.source.file
            )
    outcomes = common_outcomes(starts)
    ordered = all(same_order([each.prior.experiments[name].outcomes for each in learners]) for name in outcomes)
    every = [ScoreTotals(model.name, len(models) > 1, ordered) for model in models]
    for learner, seen, own, totals in zip(learners, trained_on, sources, every, strict=True):
        scorer = (ByGroup if learner.belief.grouping else Prequential)(learner.belief, seen, outcomes, totals)
        for run in (run for source in own.given for run in source.runs()):
            for name, rows in run.by_experiment().items():
                if name in outcomes and (scale := outcomes[name].scale):
                    note_past_the_end(rows, scale, session.note)
            scorer.score(run)
        if not totals.n:
            remedy = "Give --data or --data-file. Data inside a spec only train it."
            raise BayesError("there are no data to score", remedy)
        for doubt in () if learner.belief.grouping else scorer.belief.doubts():
            session.note(doubt)
    return every


def _held_out(session: Session, models: Sequence[Model], options: Options) -> list[ScoreTotals]:
    """Specs with predictors, on rows that they have not seen."""
    from bayescli.api.training import check_options, shared_rows, training_of
    from bayescli.engine.questions.validation import check_new, score_folds, score_test

    check_options(options, scoring=True)
    if len(options.given(*_HOLDING)) != 1:
        remedy = "Give one of --test FILE, --folds K and --loo."
        raise BayesError("a model is scored only on rows it has not seen, in one way at a time", remedy)
    reading = session.reading(options, len(models))
    trainings = [
        training_of(session, model, options, reading, None if options.test is not None else options.by)
        for model in models
    ]
    ordered = _comparable({each.model.name: each.spec for each in trainings})
    every = [ScoreTotals(model.name, len(models) > 1, ordered) for model in models]
    if options.test is not None:
        for each in trainings:
            check_distinct(each.learned.files, [options.test])
        tests = shared_rows(
            [each.read(options.test, reading, True, options.by).rows for each in trainings], session.note
        )
        for each, test, totals in zip(trainings, tests, every, strict=True):
            check_new(each.rows, test, session.note)
            score_test(each.fitted(session.note)[0], each.spec.scale, each.rows, test, totals)
        return every
    if len({tuple(map(_which, each.learned.files)) for each in trainings}) > 1:
        remedy = "Give them the same data file, or score them with --test."
        raise BayesError("these models learn from different files, so their held-out rows differ", remedy)
    common = shared_rows([each.rows for each in trainings], session.note)
    for each, rows, totals in zip(trainings, common, every, strict=True):
        if rows is not each.rows:
            each = each._replace(learned=each.learned._replace(seen=rows, belief=None))
        progress = partial(session.report_progress, f"Scoring {each.model.name}")
        score_folds(each.spec, each.fitted(session.note)[0], rows, options.folds, totals, progress)
    return every


def _which(origin: Origin) -> object:
    return identity(origin) if isinstance(origin, str) else id(origin.table)


def _comparable(specs: dict[str, RegressionSpec]) -> bool:
    """Refuses models of different outcomes, and says whether theirs come in one order."""
    described, orders = {}, []
    for name, spec in specs.items():
        scale = spec.scale
        if (scale is None and spec.model.predicts != "counts") or (scale and len(scale.labels) < 2):
            remedy = "Cut it into two or more bins, with levels or cuts in the spec or with --levels or --cuts."
            raise BayesError("a regression gives a density, and scores need probabilities", remedy, spec.source.file)
        outcomes: Sequence[object] = ()
        if scale and scale.edges and not scale.levels:
            outcomes = scale.edges
        elif scale:
            codes = list(map(code_of, scale.labels))
            outcomes = sorted(codes)
            orders.append(list(map(str, codes)))
        described[name] = folded(spec.outcome), outcomes
        first = next(iter(specs))
        if described[name] != described[first]:
            raise differing_outcomes(first, _levels(specs[first]), name, _levels(spec))
    return same_order(orders)


def _levels(spec: RegressionSpec) -> list[str]:
    first, *others = spec.scale.labels if spec.scale else ["as a count"]
    return [f"{spec.outcome} {first}", *others]
