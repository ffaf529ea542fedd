"""`bayes predict` for specs with predictors. A model's cases are written together, a column at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from bayescli.engine.forecast import Forecasts
from bayescli.engine.summary import quantile_name
from bayescli.lazy import np
from bayescli.report.documents.columns import case_by_case
from bayescli.report.documents.parts import DISTRIBUTION, LEAKAGE, SUMMARY_KEYS, WORDS
from bayescli.report.documents.shapes import (
    NUMBER,
    PROBABILITIES,
    PROBABILITY,
    TEXT,
    VERSION_KEY,
    WHOLE,
    Document,
    Shape,
    document,
    key,
    list_of,
    map_of,
    optional,
    optional_part,
    or_null,
    record,
)
from bayescli.results.cases import CasePredictions, ModelCases
from bayescli.results.parts import Hyperparameters
from bayescli.results.stream import Across, Each
from bayescli.results.view import View

_AT_ONCE = 4096


def lines(predictions: CasePredictions, shape: Shape | None = None) -> Iterator[Document]:
    """Each stands for many cases."""
    for model in predictions.models:
        for start in range(0, len(model.cases), _AT_ONCE):
            yield (shape or LINE).of(
                _columns(model.take(slice(start, start + _AT_ONCE)), predictions.view), predictions.view
            )


def entries(predictions: CasePredictions) -> Iterator[Document]:
    """The same, as they stand in the whole document."""
    return lines(predictions, _ENTRY)


def _columns(each: ModelCases, view: View) -> SimpleNamespace:
    cases, arguments = each.cases, _each(each.arguments())
    return SimpleNamespace(
        model=each.model,
        at={name: Each(column if column.dtype == float else column.tolist()) for name, column in cases.columns.items()},
        line=Each(np.asarray(cases.line)) if cases.line[0] else None,
        forecasts=each.forecasts,
        listings=each.listings if len(each.listings) == len(cases) else None,
        distribution=each.distribution and Hyperparameters(each.distribution.family.name, arguments),
        summary=_summaries(_each(each.summaries), view) if each.summaries else None,
    )


def _each(columns: Any) -> dict[str, Each]:
    return {name: Each(values) for name, values in columns.items()}


def _summaries(columns: dict[str, Each], view: View) -> SimpleNamespace:
    interval = columns["interval_low"], columns["interval_high"]
    quantiles = [columns[quantile_name(level)] for level in view.interval.quantiles]
    fields: dict[str, object] = {"interval_mass": view.interval.mass, **columns}
    return SimpleNamespace(**fields, interval=interval, intervals=[interval], quantiles=quantiles)


def _probabilities(model: SimpleNamespace) -> Across | Each | None:
    if model.forecasts:
        return Across(model.forecasts.scale.labels, model.forecasts.issued().probabilities())
    if model.listings:
        return Each(
            [each and dict(zip(each.outcomes, each.probabilities.doubles(), strict=True)) for each in model.listings]
        )
    return None


def _rest(model: SimpleNamespace) -> Each | None:
    return Each([each and float(each.rest) for each in model.listings]) if model.listings else None


def _leakage(forecasts: Forecasts) -> SimpleNamespace:
    return SimpleNamespace(**_each(forecasts.leaked()._asdict()), handling=forecasts.scale.leakage)


def _words(forecasts: Forecasts, view: View) -> Each:
    return Each([WORDS.of(forecasts.case(i), view) for i in range(len(forecasts.below))])


def _entries(models: Iterable[ModelCases], view: View) -> list[object]:
    entries: list[object] = []
    for each in models:
        entries += case_by_case(_ENTRY.of(_columns(each, view), view), len(each.cases))
    return entries


_KEYS = (
    key("model", TEXT, "The spec's name."),
    key("at", map_of(Shape({"type": ["number", "string"]})), "The case's predictors."),
    optional("line", WHOLE, "Of the case in its file."),
    key(
        "probabilities",
        or_null(PROBABILITIES),
        "Of each level, bin or likely count. Null if there are none.",
        _probabilities,
    ),
    optional("rest", or_null(PROBABILITY), "What the counts that are not listed hold.", _rest),
    optional_part(
        "forecasts",
        optional(
            "cuts",
            Shape(list_of(NUMBER).schema),
            "The edges of the bins; null is infinite.",
            lambda f: f.scale.edges or None,
        ),
        key("leakage", LEAKAGE, "What the model gives past the cuts.", _leakage),
        key("words", Shape(WORDS.schema, _words), "The probabilities in words.", lambda f: f, under="words"),
    ),
    optional("distribution", DISTRIBUTION, "The density that a linear model predicts."),
    optional_part("summary", *(each for each in SUMMARY_KEYS if each.name != "mode")),
)
_ENTRY = record(*_KEYS)
_ENTRIES = Shape(list_of(_ENTRY).schema, _entries)
DOCUMENT = document(key("predictions", _ENTRIES, "One for each model and case.", "models"))
LINE = record(VERSION_KEY, *_KEYS)
