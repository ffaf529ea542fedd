"""`predict --next N --query 'P(...) > 0.9'`."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayescli.api.learning import learned
from bayescli.api.models import Answer, Model
from bayescli.api.options import SHOWING, Options, size_of
from bayescli.api.session import Session
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.questions.formulas import Reader
from bayescli.engine.questions.futures import Arm
from bayescli.engine.questions.learn import placed
from bayescli.engine.questions.trial import Bar, successes
from bayescli.errors import BayesError, quoted
from bayescli.results.trial import Trial
from bayescli.results.view import Audience
from bayescli.spec.decision import NEXT
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import label_number
from bayescli.spec.types import Spec

_EXAMPLE = "Write it like --next 17 --query 'P(p > 0.6) > 0.9'."


def trial(session: Session, models: Sequence[Model], options: Options, audience: Audience) -> Answer:
    model, spec = models[0], models[0].spec
    if len(models) > 1 or not isinstance(spec, Spec) or spec.change or spec.columns.predictors or not spec.experiments:
        raise BayesError("P(...) is for one spec with a likelihood, and no predictor or transition", _EXAMPLE)
    if options.next is None:
        raise BayesError("P(...) is the probability after further results, and --next says how many", _EXAMPLE)
    options.refuse(
        "does not go with P(...)", "of", "sequence", "at", "cases", "fractions", *(k for k in SHOWING if k != "explain")
    )
    learner, earlier = learned(session, model, options, session.reading(options))
    with placed("--query"):
        bars = {text: _bar(text, Reader(spec, learner.prior)) for text in options.query or ()}
    with placed("--next"):
        arms = _arms(learner.belief, options)
    sizes = {arm.group or arm.experiment.name or NEXT: arm.size for arm in arms}
    found = successes(learner.belief, arms, bars)
    record = Trial(options.view(audience), spec.title, learner.observations, sizes, found)
    return Answer(record, lambda other: record._replace(view=options.view(other)), [model._replace(earlier=earlier)])


def _bar(text: str, reader: Reader) -> Bar:
    parts = re.fullmatch(r"\s*P\((.+)\)\s*([<>]=?)([^()]+)", text)
    height = label_number(parts[3]) if parts else None
    if parts is None or height is None or not 0 <= height <= 1:
        raise BayesError(f"{quoted(text)} does not compare one P(...) with a probability", _EXAMPLE)
    claim = reader.claim(parts[1]).term
    if reader.is_of_each_group(claim):
        raise BayesError(f"{quoted(parts[1])} does not say which group", "Name it, as in p[treated] > p[control].")
    return Bar(claim, parts[2], float(height))


def _arms(belief: Belief, options: Options) -> list[Arm]:
    """One number is so many more of every experiment, or of every group."""
    experiments, grouping = options.chosen_among(belief.experiments), belief.grouping
    if grouping and len(experiments) > 1:
        raise BayesError("the groups have several experiments", "Pick one with --experiment.")
    names = Labels(grouping.names, "group") if grouping else Labels(experiments, "experiment")
    if "=" in (text := options.next or ""):
        pairs = [piece.rpartition("=") for piece in text.split(",")]
        sizes = {names.require(name.strip()): size_of(size) for name, _, size in pairs}
        if len(sizes) < len(pairs):
            raise BayesError("a name is given twice", "Give each once.")
    else:
        sizes = dict.fromkeys(names.labels, size_of(text))
    if not sizes:
        raise BayesError("there are no groups yet", "Give data for each.")
    if grouping:
        return [Arm(belief.experiments[experiments[0]], size, name) for name, size in sizes.items()]
    return [Arm(belief.experiments[name], size) for name, size in sizes.items()]
