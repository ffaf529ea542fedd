"""The functions that `import bayescli` offers. Each verb's module is imported when it is first called."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, TypeAlias, Unpack

from bayescli.api.keywords import (
    DecideKeywords,
    PredictKeywords,
    ScoreKeywords,
    SimulateKeywords,
    SpecKeywords,
    UpdateKeywords,
    options_of,
)
from bayescli.api.models import Ask, Given, Model, of_one, open_models
from bayescli.api.options import Options
from bayescli.api.result import Result, library_call
from bayescli.api.session import Session
from bayescli.api.worksheets import as_worksheet
from bayescli.engine.beliefs.kinds import prior_of
from bayescli.errors import BayesError
from bayescli.render.numbers import Style
from bayescli.results.view import Audience
from bayescli.spec.from_python import node_of

# A path, "example:NAME", a mapping with a spec's keys, a model, or a result to carry on from.
SpecLike: TypeAlias = str | os.PathLike[str] | Mapping[str, Any] | Model | Result


def load(spec: SpecLike) -> Model:
    """Reads and validates a spec once, for many calls. Its data_file is read by each."""
    with library_call():
        [model] = open_models(Session(), _given([spec], most=1), Options())
        # Only a belief can tell whether its formulas stay in range.
        prior_of(model.spec)
        return model._replace(folder=os.path.abspath(model.folder) if _has_own_file(model) else model.folder)


def update(*specs: SpecLike | Sequence[SpecLike], **keywords: Unpack[UpdateKeywords]) -> Result:
    """What should I believe now? For a model with predictors: what was fitted? Several specs stand side by side.

    >>> update("example:coins", data="H").posterior["A"]
    0.4
    """
    from bayescli.api.several import update_each as ask

    return _call("update", specs, keywords, UpdateKeywords, ask)


def predict(*specs: SpecLike | Sequence[SpecLike], **keywords: Unpack[PredictKeywords]) -> Result:
    """What happens next? Several specs stand side by side.

    >>> predict("example:coins", data="H").predictions[0]["probabilities"]["H"]
    0.668
    """
    from bayescli.api.predict import predict as ask

    return _call("predict", specs, keywords, PredictKeywords, ask)


def decide(spec: SpecLike, **keywords: Unpack[DecideKeywords]) -> Result:
    """What should I do, and which experiment is worth running first?

    >>> decide("example:next_test", data="exam=abnormal").best
    'treat'
    """
    from bayescli.api.decide import decide as ask

    return _call("decide", [spec], keywords, DecideKeywords, of_one(ask), most=1)


def score(*specs: SpecLike | Sequence[SpecLike], **keywords: Unpack[ScoreKeywords]) -> Result:
    """How good were the predictions, on data that the model had not seen? With `forecasts`, no spec is given.

    >>> score("example:coins", data="HHT").models[0]["n"]
    3
    """
    from bayescli.api.score import score as ask

    return _call("score", specs, keywords, ScoreKeywords, ask)


def simulate(spec: SpecLike, **keywords: Unpack[SimulateKeywords]) -> Result:
    """What might the data look like? It draws a truth from the present belief, and then observations from that.

    >>> simulate("example:coins", given="C", n=3, seed=1).truth["hypothesis"]
    'C'
    """
    from bayescli.api.simulate import simulate as ask

    return _call("simulate", [spec], keywords, SimulateKeywords, of_one(ask), most=1)


def check(*specs: SpecLike | Sequence[SpecLike], **keywords: Unpack[SpecKeywords]) -> Result:
    """Is this spec valid, with the data that it holds? Its problems are listed in the result, and not raised.

    >>> check("example:coins").specs[0]["valid"]
    True
    """
    from bayescli.api.check import check as ask

    with library_call():
        options, session = options_of("check", keywords, SpecKeywords.__annotations__), Session()
        return Result(ask(session, _some(_given(specs)), options), session.notes, Style())


def _call(
    verb: str, specs: Sequence[Any], keywords: Mapping[str, Any], allowed: type, ask: Ask, most: int | None = None
) -> Result:
    with library_call():
        options, session = options_of(verb, keywords, allowed.__annotations__), Session()
        options.check_tables(verb)
        session.may_draw_later = True
        given = _given(specs, most)
        models = open_models(session, given if options.forecasts else _some(given), options)
        options = as_worksheet(models, options, verb)
        if options.vary is not None:
            from bayescli.api.vary import varied

            ask = partial(varied, ask)
        answer = ask(session, models, options, Audience())
        return Result(answer, session.notes, Style(options.digits, options.fractions))


def _given(specs: Sequence[Any], most: int | None = None) -> list[Given]:
    given: list[Given] = []
    for spec in specs:
        if isinstance(spec, Model):
            given.append(spec)
        elif isinstance(spec, Result):
            given += spec._models(most)
        elif isinstance(spec, Mapping):
            given.append(node_of(spec, "spec"))
        elif isinstance(spec, list | tuple) and most is None:
            given += _given(spec)
        elif isinstance(spec, str) and "\n" in spec:
            raise BayesError("a spec is given here by its path, not as text", "Save it, or give a mapping of its keys.")
        elif isinstance(spec, str | os.PathLike):
            given.append(os.fspath(spec))
        else:
            remedy = "Give a path, a sample such as 'example:coins', a mapping, a model or a result."
            raise BayesError(f"a {type(spec).__name__} is not a spec", remedy)
    return given


def _some(given: list[Given]) -> list[Given]:
    if not given:
        raise BayesError("no spec was given", "Name a YAML file, or try one that comes with bayes: example:coins.")
    return given


def _has_own_file(model: Model) -> bool:
    return model.spec.data_file is not None and model.earlier is None
