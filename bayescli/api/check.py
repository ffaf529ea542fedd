"""Is this spec valid, with the data that it holds?"""

from __future__ import annotations

from collections.abc import Sequence

from bayescli.api.learning import learn_all, sources_of
from bayescli.api.models import Answer, Given, Model, folder_of, names_of, open_model
from bayescli.api.options import Options
from bayescli.api.session import Session
from bayescli.data.files import display_name
from bayescli.engine.questions.decision import DecisionProblem, label_stakes
from bayescli.engine.questions.learn import Learner
from bayescli.errors import Problems, counted
from bayescli.results.check import Checked, Verdict
from bayescli.spec.parse import FlawedSpec
from bayescli.spec.types import Spec


def check(session: Session, specs: Sequence[Given], options: Options) -> Answer:
    verdicts = []
    for given in specs:
        problems, summary = Problems(), None
        with problems.gather():
            try:
                model: Model | None = open_model(session, given, options)
            except FlawedSpec as flawed:
                problems.errors += flawed.errors
                folder = folder_of(given) if isinstance(given, str) else ""
                model = flawed.readable and Model(names_of([given])[0], flawed.readable, folder)
            summary = model and ", ".join(_described(session, model, problems))
        name = display_name(given) if isinstance(given, str) else names_of([given])[0]
        verdicts.append(Verdict(name, None if problems.errors else summary, problems.errors))
    record = Checked(verdicts)
    return Answer(record, lambda _: record)


def _described(session: Session, model: Model, problems: Problems) -> list[str]:
    spec, learner, reading = model.spec, Learner(model.spec), session.reading(Options())
    if not isinstance(spec, Spec):
        from bayescli.api.training import training_of

        belief = learner.prior
        if spec.data_file or model.earlier:
            training = training_of(session, model, Options(), reading)
            spec, (belief, _) = training.spec, training.fitted(session.note)
        if spec.decision and spec.scale:
            label_stakes(spec.decision, spec.scale.labels)
        return belief.describe()
    with problems.gather():
        learn_all(learner, sources_of(session, model, Options(), reading, checking=True).own)
        learner.note_doubts(session.note)
    if spec.decision and learner.belief.proper and not (spec.columns.by or spec.columns.predictors):
        DecisionProblem(spec.decision, learner.belief)
    sizes = [
        (len(spec.experiments), "experiment", ""),
        (len(spec.evidence), "piece of evidence", "pieces of evidence"),
        (learner.observations, "observation", ""),
    ]
    return [*learner.belief.describe(), *(counted(*size) for size in sizes if size[0])]
