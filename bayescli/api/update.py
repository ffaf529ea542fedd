"""What should I believe now? All at once, as a stream, or a line at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayescli import limits
from bayescli.api.learning import Sources, check_file_options, learned, sources_of, view_of
from bayescli.api.models import Answer, Earlier, Model
from bayescli.api.options import NO_PROBABILITIES, NOT_WHEN_CONTINUOUS, NOT_WITH_PREDICTORS, SUMMARISING, Options
from bayescli.api.session import Session
from bayescli.api.steps import SHORT, Parting, in_order, portions
from bayescli.engine.questions.formulas import Query, Reader
from bayescli.engine.questions.learn import Learner, placed
from bayescli.engine.questions.update import Account
from bayescli.errors import BayesError, Inaccurate, Note, quoted
from bayescli.results.update import Updated
from bayescli.results.view import Audience, View
from bayescli.spec.observations import tallied
from bayescli.spec.types import Change, Spec

if TYPE_CHECKING:
    from bayescli.results.stream import Lines

_MOST_ROWS = 3_000_000
# From the library a figure may or may not be wanted, so the order of longer data is not kept for it.
_ORDER_KEPT = 20_000


def update(session: Session, model: Model, options: Options, audience: Audience) -> Answer:
    if not isinstance(model.spec, Spec):
        return _fit(session, model, options, audience)
    spec = model.spec
    if options.cases is not None:
        from bayescli.api.triage import triage

        return triage(session, model, options, audience, deciding=False)
    if spec.columns.by:
        from bayescli.api import groups

        check_file_options(options, [model])
        return groups.update(session, model, options, audience)
    learner, view, sources = begin(session, model, options, audience)
    size = learner.prior.size if learner.prior.listed else 1
    parts = 128 if size < 100_000 else 16
    if learner.prior.tolerance:
        parts = 32 if learner.prior.size < 1000 else 16 if learner.prior.size < 100_000 else 4
    parting = Parting(parts) if audience.figure else Parting()
    if session.may_draw_later:
        parting = Parting(parts, _ORDER_KEPT)
    most = min(limits.STEPS, max(_MOST_ROWS // view.most(size), 30))
    taken = portions(sources.every, options.steps, session.note, most, parting, 1 if learner.prior.tolerance else SHORT)

    def answer(learner: Learner, view: View, note: Note) -> Updated:
        account = Account(spec, learner, view, note, len(taken) > 1)
        for done, portion in enumerate(taken):
            session.report_progress("Updating", done, len(taken))
            account.step(portion.seen)
        options.require_exact(learner.belief.exact)
        return account.result(in_order(taken))

    try:
        record = answer(learner, view, session.note)
    except Inaccurate:
        # After one or two data a vague prior is at its hardest, and that must not cost the answer.
        if options.steps or len(taken) < 2:
            raise
        taken = portions(sources.every, False, session.note, most, Parting(), 1)
        learner = Learner(spec)
        record = answer(learner, view, session.note)
        session.note("the data are one step, because an earlier step could not be integrated accurately")
    earlier = Earlier(tallied(portion.seen for portion in taken), sources.files)
    return Answer(
        record,
        lambda other: answer(Learner(spec), view_of(spec, options, other), lambda _: None),
        [model._replace(earlier=earlier)],
    )


def stream(session: Session, model: Model, options: Options) -> Iterator[Lines]:
    """The inputs are opened at once, and read as the lines are asked for."""
    from bayescli.engine.questions.stream import Stream

    learner, view, sources = begin(session, model, options, Audience(), live=True)
    claims = _queries(learner, view)
    for each in claims:
        if not each.is_claim:
            found = f"{quoted(each.text)} is a quantity, and a JSON Lines step has only claims"
            raise BayesError(found, "Compare it with a number, or use --json.", "--query")
    if not sources.every:
        session.note("there are no data, so there are no lines; --json shows the prior")

    def lines(stream: Stream) -> Iterator[Lines]:
        for lot in [sources.every] if options.steps is False else [[source] for source in sources.every]:
            if options.steps is not False and lot[0].ordered:
                for run in lot[0].runs():
                    yield from stream.each(run)
            elif len(seen := tallied(source.counts() for source in lot)):
                yield stream.together(seen)
        if learner.observations and not learner.belief.proper:
            for quantity in learner.belief.quantities():
                learner.belief.marginal(quantity.term)
        learner.note_doubts(session.note)

    return lines(Stream(learner, claims, view, session.note))


def saved(session: Session, model: Model, options: Options) -> str:
    """The spec with all that was observed. The data are learned from first, so that what is saved can be opened."""
    from bayescli.spec.save import saved_spec

    if not isinstance(model.spec, Spec):
        found = "a model with predictors cannot be saved as a spec: its state is its data file"
        raise BayesError(found, "Choose another format.")
    check_file_options(options, [model])
    learner, earlier = learned(session, model, options, session.reading(options))
    change, listed = model.spec.change, learner.belief.listed
    if change and listed is None:
        raise BayesError("groups whose hypotheses change cannot be saved in a spec", "Keep their data in a file.")
    if change and listed and (len(earlier.seen) or change.log_posterior):
        change = Change(
            change.transition, learner.observations, tuple(listed.probabilities.log_doubles()), learner.log_evidence
        )
    return saved_spec(model.spec, earlier.seen, change)


def _queries(learner: Learner, view: View) -> list[Query]:
    assert isinstance(learner.spec, Spec)
    with placed("--query"):
        return [Reader(learner.spec, learner.prior, case=view.case).query(text) for text in view.queries]


def begin(
    session: Session, model: Model, options: Options, audience: Audience, live: bool = False
) -> tuple[Learner, View, Sources]:
    check_file_options(options, [model])
    assert isinstance(model.spec, Spec)
    learner, view = Learner(model.spec), view_of(model.spec, options, audience)
    prior = learner.prior
    experiments = prior.experiments.values()
    if not (prior.quantities() or prior.given) and all(each.kind == "labels" for each in experiments):
        options.refuse("needs a parameter, or a predicted count or measurement", *SUMMARISING)
    if all(each.kind == "measurements" and not each.scale for each in experiments):
        options.refuse(NO_PROBABILITIES, "words")
    _queries(learner, view)
    if prior.listed is None:
        options.refuse(NOT_WHEN_CONTINUOUS, "top", "tree")
    if view.odds is not None:
        with placed("--odds"):
            Reader(model.spec, prior, case=view.case).claim(view.odds)
    sources = sources_of(session, model, options, session.reading(options, live=live))
    if options.steps and not all(source.ordered for source in sources.every):
        session.note("counts have no order, so they are one step even with --steps")
    return learner, view, sources


def _fit(session: Session, model: Model, options: Options, audience: Audience) -> Answer:
    from bayescli.api.training import check_options, training_of
    from bayescli.engine.questions.coefficients import answers
    from bayescli.engine.scores import level_counts
    from bayescli.results.fit import Fitted

    check_file_options(options, [model])
    options.refuse(NOT_WITH_PREDICTORS, "steps", "odds", "against")
    options.refuse("is for bayes predict", "at", "cases")
    options.refuse("changes predictions, and this reports the fit: use bayes predict", "leakage")
    check_options(options)
    options.refuse(f"{NOT_WITH_PREDICTORS} in bayes update", "top", "explain", "tree", "words", "hdi", "quantiles")
    view, training = options.view(audience), training_of(session, model, options, session.reading(options))
    belief, model = training.fitted(session.note)
    spec, rows = training.spec, training.rows
    counts = spec.scale and dict(zip(spec.scale.labels, level_counts(rows, spec.scale).tolist(), strict=True))
    coefficients = belief.coefficients(view.interval.mass)
    with placed("--query"):
        asked = answers(belief, [each.name for each in coefficients], view)
    record = Fitted(view, model.name, spec, rows.total, training.learned.skipped, counts, coefficients, *asked)
    return Answer(record, lambda other: record._replace(view=options.view(other)), [model])
