"""`--vary NAME=LOW..HIGH`: one verb's answer as a number is swept. The data are read once."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import pairwise
from typing import Any

from bayescli.api.models import Answer, Ask, Model, open_model
from bayescli.api.options import CUTTING, READING, Options
from bayescli.api.session import Session
from bayescli.errors import BayesError, ImpossibleData, quoted
from bayescli.results.decide import Decided, Span, Switches
from bayescli.results.vary import Point, Varied
from bayescli.results.view import Audience
from bayescli.spec.numbers import label_number, number_text

_STEPS = 20
_DATA = ("data", "counts", "data_file", "set", *READING, *CUTTING)


def varied(ask: Ask, session: Session, models: Sequence[Model], options: Options, audience: Audience) -> Answer:
    name, low, high = _range(options.vary or "")
    if len(models) > 1 or models[0].has_predictors:
        raise BayesError("--vary sweeps a number in one spec of hypotheses or parameters", "Leave out --vary.")
    options.refuse("is not shown in a sweep", "cases", "steps", "explain", "tree", "words", "top", "odds")
    options = options._replace(vary=None)
    answer = ask(session, models, options._replace(steps=False), Audience())
    cleared: dict[str, Any] = dict.fromkeys(_DATA)
    rest = options._replace(steps=False, **cleared)

    @cache
    def at(value: Fraction, whole: bool = False) -> Any:
        own, quiet = rest._replace(set=[f"{name}={value}"]), Session()
        own = own if whole else own._replace(next=None, experiment=None)
        try:
            return ask(quiet, [open_model(quiet, answer.models[0], own)], own, Audience(choice_only=not whole)).record
        except ImpossibleData:
            session.note(f"at some values of {name} the data are impossible, and there is no answer")
            return None
        except BayesError as error:
            found = f"where {name} is {number_text(value)}, {error.found}"
            raise BayesError(found, error.remedy.replace("--set", "--vary"), "--vary") from None

    points = [Point(value, at(value, whole=True)) for value in _steps(low, high, _STEPS)]
    switches = None
    if isinstance(answer.record, Decided) and answer.record.acting:
        values = _steps(low, high, 5 * _STEPS if answer.record.acting.probabilities else _STEPS)
        actions = _spans(lambda value: at(value) and at(value).acting.choice.best[0], values)
        switches = Switches(name, actions, _spans(lambda value: at(value) and at(value).plan.first, values))
    record = Varied(options.view(audience), getattr(models[0].spec, "title", ""), answer.record, name, points, switches)
    return Answer(record, lambda other: record._replace(view=options.view(other)), answer.models)


def _range(text: str) -> tuple[str, Fraction, Fraction]:
    name, _, ends = text.partition("=")
    low, high = map(label_number, ends.partition("..")[::2])
    if not name.strip() or low is None or high is None or not low < high:
        raise BayesError(f"{quoted(text)} is not a name and a rising range", "Write it like p=0..20%.", "--vary")
    return name.strip(), low, high


def _steps(low: Fraction, high: Fraction, steps: int) -> list[Fraction]:
    return [low + (high - low) * i / steps for i in range(steps + 1)]


def _spans(choice: Callable[[Fraction], str | None], values: Sequence[Fraction]) -> list[Span]:
    """Each change between two of these values is found by halving."""
    least = (values[-1] - values[0]) / 10**11

    def changes(low: Fraction, high: Fraction) -> Iterator[Fraction]:
        if choice(low) != choice(high) and high - low < least:
            yield (low + high) / 2
        elif choice(low) != choice(high):
            yield from changes(low, (low + high) / 2)
            yield from changes((low + high) / 2, high)

    ends = [values[0], *(each for pair in pairwise(values) for each in changes(*pair)), values[-1]]
    wide = [(low, choice((low + high) / 2)) for low, high in pairwise(ends) if high - low > 1000 * least]
    cuts = [values[0], *(Fraction(f"{float(low):.9g}") for low, _ in wide[1:]), values[-1]]
    return [Span(float(a), float(b), first) for (a, b), (_, first) in zip(pairwise(cuts), wide, strict=True) if first]
