"""`bayes update` for a spec without predictors."""

from collections.abc import Callable
from typing import NamedTuple

from bayescli.engine.forecast import Forecast
from bayescli.engine.numerics.probability import log_of
from bayescli.engine.summary import Summary
from bayescli.report.documents.parts import (
    DISTRIBUTION,
    FORECAST,
    HYPERPARAMETERS,
    LEAKAGE,
    OMITTED,
    OMITTED_ABOUT,
    SUMMARY_KEYS,
    WORDS,
    by_experiment,
)
from bayescli.report.documents.shapes import (
    FLAG,
    NUMBER,
    NUMBERS,
    PROBABILITIES,
    PROBABILITY,
    TEXT,
    WHOLE,
    Document,
    Key,
    Keyed,
    Part,
    Shape,
    document,
    key,
    list_of,
    map_of,
    one_of,
    optional,
    optional_part,
    or_null,
    part,
    record,
)
from bayescli.results.parts import Excerpt, Hyperparameters, Omitted
from bayescli.results.update import TOTALS, Moment, Summaries
from bayescli.results.view import View


class _Parameter(NamedTuple):
    # One under None; or for a Dirichlet, one for each share.
    summaries: dict[str | None, Summary]
    distribution: Hyperparameters | None


def _parameters(summaries: Summaries) -> dict[str, _Parameter]:
    found: dict[str, _Parameter] = {}
    for (name, share), summary in summaries.quantities.items():
        found.setdefault(name, _Parameter({}, summaries.hyperparameters.get(name))).summaries[share] = summary
    return found


def _parameter(parameter: _Parameter, view: View) -> Document:
    shares = {share: _SUMMARY.of(summary, view) for share, summary in parameter.summaries.items()}
    first = next(iter(shares.values()))
    fields = shares.get(None) or {name: {share: own[name] for share, own in shares.items()} for name in first}
    return {**fields, **record(_DISTRIBUTION).of(parameter, view)}


def _column(name: str, shape: Shape, about: str) -> Key:
    return key(name, shape, about, lambda table: Keyed(table.labels, table.columns[name]))


def _logarithms(name: str) -> Key:
    def get(table: Excerpt) -> dict[str, float]:
        return dict(zip(table.labels, table.columns[name].log_doubles(), strict=True))

    return key(f"log_{name}", NUMBERS, f"The natural logarithm of each {name}, which does not underflow.", get)


def _omitted(table: Excerpt) -> Omitted | None:
    return Omitted(table.omitted, table.rest["posterior"]) if table.omitted else None


def _forecasts(moment: Moment) -> dict[str, Forecast | None]:
    return {name: outlook.forecast for name, outlook in moment.outlooks.items()}


def _of_forecasts(field: str) -> Callable[[Moment], dict[str, object] | None]:
    """By experiment, for those that have it."""

    def get(moment: Moment) -> dict[str, object] | None:
        values = {name: getattr(forecast, field) for name, forecast in _forecasts(moment).items() if forecast}
        return {name: value for name, value in values.items() if value is not None} or None

    return get


def _predictive(which: str, moment: str) -> Part:
    when = "before" if which == "prior" else "after"
    about = f"Of each next outcome, {when} the data. Null for a measurement that is not cut, or an improper belief."
    return part(
        moment,
        key(f"{which}_predictive", by_experiment(FORECAST), about, _forecasts),
        optional(f"{which}_leakage", by_experiment(LEAKAGE), "What it gives past the cuts.", _of_forecasts("leakage")),
        optional(f"{which}_rest", by_experiment(PROBABILITY), "What its unlisted counts hold.", _of_forecasts("rest")),
        key(f"{which}_words", by_experiment(WORDS), "The same in words.", _forecasts, under="words"),
    )


_SUMMARY = record(*SUMMARY_KEYS)
_DISTRIBUTION = optional("distribution", DISTRIBUTION, "In closed form, where there is one.")
_BY_SHARE = (each._replace(shape=map_of(each.shape)) for each in SUMMARY_KEYS)
_PARAMETER = Shape(
    {"anyOf": [record(*SUMMARY_KEYS, _DISTRIBUTION).schema, record(*_BY_SHARE, _DISTRIBUTION).schema]}, _parameter
)
_SCALE = key("scale", one_of(*TOTALS), "What kind of number the likelihoods and their total are.", "total_is")
_PRIOR = _column("prior", PROBABILITIES, "Of each hypothesis, before the data.")
_POSTERIOR = _column("posterior", PROBABILITIES, "Of each hypothesis, after the data.")
_OMITTED = optional("omitted", OMITTED, OMITTED_ABOUT, _omitted)
_ODDS = optional(
    "odds",
    record(
        key("hypothesis", TEXT, "The hypothesis or claim that --odds names."),
        key("prior", NUMBER, "Its odds before the data."),
        key("bayes_factor", NUMBER, "What the data multiply them by."),
        key("posterior", NUMBER, "Its odds after the data."),
        key("log_bayes_factor", NUMBER, "The factor's natural logarithm.", lambda odds: log_of(odds.bayes_factor)),
    ),
    "Of a hypothesis or a claim, against its being false.",
)
_STEP = record(
    key("n", WHOLE, "How many observations there have been, with these.", "after.observations"),
    key("datum", TEXT, "What was observed.", "name"),
    key("observations", WHOLE, "How many this step takes.", "size"),
    _SCALE,
    optional_part(
        "table",
        _PRIOR,
        _column("likelihood", NUMBERS, "Of the datum, under each hypothesis."),
        _column("numerator", NUMBERS, "Prior times likelihood."),
        _POSTERIOR,
        _logarithms("likelihood"),
        _OMITTED,
    ),
    optional("parameters", HYPERPARAMETERS, "After this step.", lambda step: step.after.hyperparameters or None),
    key("total", NUMBER, "The probability or density of the datum beforehand."),
    key("log_total", NUMBER, "Its natural logarithm.", lambda step: log_of(step.total)),
    _predictive("prior", "before"),
    _predictive("posterior", "after"),
    _ODDS,
)
DOCUMENT = document(
    key("observations", WHOLE, "How many were learned from, with the spec's own.", "posterior.observations"),
    key(
        "misfit",
        FLAG,
        "Whether outcomes came in proportions that no listed hypothesis explains.",
        lambda updated: bool(updated.misfit),
    ),
    optional("censored", WHOLE, "How many of them were ranges.", lambda updated: updated.censored or None),
    _SCALE,
    optional_part("hypotheses", _PRIOR, _POSTERIOR, _logarithms("posterior"), _OMITTED),
    _predictive("prior", "opening.prior"),
    key("steps", list_of(_STEP), "One for each datum, or for each lot of counts."),
    _predictive("posterior", "posterior"),
    key("log_evidence", NUMBER, "The natural logarithm of the probability or density of all the data."),
    optional(
        "parameters",
        map_of(_PARAMETER),
        "A summary of each. A Dirichlet's is by outcome.",
        lambda updated: _parameters(Summaries(updated.summaries, updated.posterior.hyperparameters)) or None,
    ),
    optional(
        "given",
        map_of(record(key("parameters", map_of(_PARAMETER), "A summary of each, if it is true.", _parameters))),
        "By hypothesis, where they have parameters. One that is ruled out is left out.",
        lambda updated: updated.given or None,
    ),
    optional(
        "queries",
        PROBABILITIES,
        "The probability of each --query that is a claim.",
        lambda updated: {text: query.probability for text, query in updated.queries.items()} or None,
    ),
    optional(
        "prior_queries",
        map_of(or_null(PROBABILITY)),
        "The same before the data; null where the prior is improper.",
        lambda updated: {text: query.prior for text, query in updated.queries.items()} or None,
    ),
    optional(
        "query_boundaries",
        PROBABILITIES,
        "On a grid, the probability that its two sides are equal.",
        lambda updated: {text: q.boundary for text, q in updated.queries.items() if q.boundary is not None} or None,
    ),
    _ODDS,
)
