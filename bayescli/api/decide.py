"""What should I do, and which experiment is worth running first?"""

from __future__ import annotations

from fractions import Fraction
from typing import Any

from bayescli.api.learning import check_file_options, learned, view_of
from bayescli.api.models import Answer, Model
from bayescli.api.options import CUTTING, Options, size_of
from bayescli.api.session import Session
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.questions.decide import Asked, advice
from bayescli.engine.questions.learn import placed
from bayescli.errors import BayesError, listed, quoted
from bayescli.results.view import Audience
from bayescli.spec.observations import NOTHING, Observations
from bayescli.spec.types import RegressionSpec, Spec

_LOOKING = ("depth", "tree", "next", "experiment")


def decide(session: Session, model: Model, options: Options, audience: Audience) -> Answer:
    check_file_options(options, [model])
    spec, decision = model.spec, model.spec.decision
    if isinstance(spec, Spec) and options.cases is not None:
        from bayescli.api.triage import triage

        options.refuse("does not go with --cases", *_LOOKING, "highest", "lowest")
        if spec.change:
            options.refuse("decides on each row as it stands, and here the hypothesis changes", "cases")
        return triage(session, model, options, audience, deciding=True)
    options.refuse("is for a spec of hypotheses; for a regression, give each case with --at", "cases")
    if isinstance(spec, Spec) and spec.columns.predictors and not options.at and (options.next or not spec.columns.by):
        example = ",".join(f"{name}=..." for name in spec.columns.predictors)
        raise BayesError("the next result depends on a case", f"Give --at {example}.")
    if isinstance(spec, Spec) and spec.columns.by:
        return _with_groups(session, model, spec, options, audience)
    options.refuse("chooses among groups, and needs --by", "highest", "lowest")
    if decision is None:
        options.refuse("needs a decision in the spec", "explain", "fractions", *_LOOKING)
        if not (isinstance(spec, Spec) and spec.experiments):
            remedy = "Add a decision, like the one in: bayes example next_test"
            raise BayesError("the spec has no decision, and no experiment to rank", remedy, spec.source.file)
    if isinstance(spec, Spec):
        at = view_of(spec, options, audience).case
        if options.given(*CUTTING) and (decision is None or decision.depends_on != "outcome"):
            session.note("levels and cuts change nothing here: a result is valued as the number itself")
        learner, earlier = learned(session, model, options, session.reading(options))
        belief = (learner.belief.at(at) if at else learner.belief).ahead
        if spec.change and decision:
            session.note("the hypothesis may change, and this decision is about the time of the next datum")
        model, seen, case = model._replace(earlier=earlier), earlier.seen, None
    else:
        (belief, model, case), seen = _for_a_case(session, model, options), NOTHING
    record = advice(spec, belief, seen, case, options.view(audience), _asked(spec, options, seen))
    expected = record.acting.choice.expected.values() if record.acting else [0.0]
    options.require_exact(all(isinstance(each, Fraction) for each in expected))
    return Answer(record, lambda other: record._replace(view=options.view(other)), [model])


def _asked(spec: Spec | RegressionSpec, options: Options, seen: Observations = NOTHING) -> Asked:
    if options.next is None:
        options.refuse("picks the experiment that --next samples", "experiment")
    if not (isinstance(spec, Spec) and spec.experiments):
        options.refuse("needs an experiment to look ahead to", "depth", "next")
        return Asked()
    if spec.change:
        options.refuse("looks past the next result, and here the hypothesis changes on the way", "depth", "next")
    names = options.chosen_among(spec.experiments)
    sizes = [] if options.next is None else list(map(size_of, options.next.split(",")))
    repeated = [name for name in names if sizes and (max(sizes) > 1 or name in seen.by_experiment())]
    if once := [quoted(name) for name in repeated if name not in spec.repeatable]:
        found = f"a repeat of {listed(once, 'or')} is not known to be a fresh result"
        raise BayesError(found, "If it is, list it under repeatable in the spec.", "--next")
    return Asked(options.depth or 1, sizes, names)


def _with_groups(session: Session, model: Model, spec: Spec, options: Options, audience: Audience) -> Answer:
    from bayescli.engine.questions.formulas import Reader
    from bayescli.engine.questions.group_decisions import among_groups, for_each_group

    text = options.highest or options.lowest
    if (options.highest and options.lowest) or not (text or spec.decision):
        remedy = "Give --highest p if more is better, or --lowest p if less is. For an action for each, add a decision."
        raise BayesError("it is not clear which group would be best", remedy)
    options.refuse("does not go with groups", "depth", "tree", "explain", "fractions")
    if not text:
        options.refuse("values a choice among groups: give --highest or --lowest", "next", "experiment")
    asked, view = _asked(spec, options), view_of(spec, options, audience)
    learner, earlier = learned(session, model, options, session.reading(options))
    record: Any
    if text:
        reader = Reader(spec, learner.prior, case=view.case)
        with placed("--highest" if options.highest else "--lowest"):
            query = reader.query(text)
            if query.is_claim or not reader.is_of_each_group(query.term):
                raise BayesError(f"{quoted(text)} is not a quantity that each group has", "Name one, such as p.")
        record = among_groups(spec, learner, query.term, 1 if options.highest else -1, view, asked)
    else:
        record = for_each_group(spec, learner, view)
    return Answer(record, lambda other: record._replace(view=options.view(other)), [model._replace(earlier=earlier)])


def _for_a_case(session: Session, model: Model, options: Options) -> tuple[Belief, Model, Observations]:
    from bayescli.api.training import cases_at, check_options, training_of

    check_options(options)
    if len(options.at or ()) > 1:
        raise BayesError("a decision is for one case", "Give --at once.")
    training = training_of(session, model, options, session.reading(options))
    case = cases_at(options, training, [training])
    belief, model = training.fitted(session.note)
    for doubt in belief.doubts(case):
        session.note(doubt)
    return belief, model, case
