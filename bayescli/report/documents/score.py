"""`bayes score`."""

from operator import itemgetter

from bayescli.report.documents.shapes import (
    NUMBER,
    PAIR,
    PROBABILITY,
    TEXT,
    WHOLE,
    document,
    key,
    list_of,
    map_of,
    one_of,
    optional,
    or_null,
    part,
    record,
)
from bayescli.results.score import SCORES

_ABOUT = ("The log score.", "The Brier score.", "The ranked probability score; null where outcomes have no order.")
_SCORES = [key(name, NUMBER, about, itemgetter(name)) for name, about in zip(SCORES, _ABOUT, strict=True)]
_BIN = record(
    key("outcome", TEXT, "What was forecast."),
    key("low", PROBABILITY, "The least stated probability in this bin."),
    key("high", PROBABILITY, "The greatest."),
    key("stated", PROBABILITY, "The mean of those stated."),
    key("observed", PROBABILITY, "How often it then happened."),
    key("forecasts", WHOLE, "How many are in the bin."),
    key("interval", PAIR, "For the observed frequency."),
)
_DECOMPOSITION = record(
    key("brier", NUMBER, "The mean of (probability - happened)^2: miscalibration - discrimination + uncertainty."),
    key("miscalibration", NUMBER, "What recalibrating the forecasts would take off it."),
    key("discrimination", NUMBER, "By how much they would then beat the outcome's own frequency."),
    key("uncertainty", NUMBER, "The score of always stating that frequency."),
)
_MODEL = record(
    key("model", TEXT, "The name of the spec or file."),
    key("n", WHOLE, "How many cases were scored."),
    part("scores", *_SCORES),
    key("leakage", PROBABILITY, "The mean probability given to impossible values."),
    key("skill", record(*_SCORES), "By each score: 1 is perfect, and 0 is no better than the baseline."),
    key("calibration", list_of(_BIN), "Stated probabilities against observed frequencies."),
    key("decomposition", map_of(_DECOMPOSITION), "By outcome. Empty for endless counts, and above 100 outcomes."),
    key("posterior", or_null(PROBABILITY), "Of this model among those scored, from equal priors."),
    key("impossible_at", or_null(TEXT), "The place of the first case that it gave probability 0."),
)
_GROUP = record(key("models", list_of(_MODEL), "On this group's cases alone.", lambda models: models))
_COMPARISON = record(
    key("models", list_of(TEXT), "The two that are compared."),
    key("score", one_of(*SCORES), "By which score."),
    key("difference", NUMBER, "The first's mean score less the second's."),
    key("interval", or_null(PAIR), "For that difference, on more cases like these."),
    key("probability_better", or_null(PROBABILITY), "That the first is better on more cases like these."),
)
DOCUMENT = document(
    key("method", one_of("ahead", "test", "folds", "loo", "forecasts"), "How the cases were kept from the models."),
    key("posterior_is", one_of("probability", "weight"), "A probability only if each case was learned from in turn."),
    key("interval_mass", PROBABILITY, "The probability inside each interval.", "view.interval.mass"),
    key("models", list_of(_MODEL), "Their mean scores. Lower is better."),
    optional("groups", map_of(_GROUP), "The same for each group of --by.", lambda scored: scored.groups or None),
    key("comparisons", list_of(_COMPARISON), "One for each pair of models and each score."),
)
