"""`bayes update` for a spec with predictors."""

from bayescli.report.documents.parts import SUMMARY_KEYS
from bayescli.report.documents.shapes import (
    NUMBER,
    PAIR,
    PROBABILITIES,
    PROBABILITY,
    TEXT,
    WHOLE,
    document,
    key,
    list_of,
    map_of,
    optional,
    or_null,
    record,
)

_COEFFICIENT = record(
    key("name", TEXT, "The predictor, and the category or level where it has one."),
    key("estimate", NUMBER, "For one unit of the predictor."),
    key("interval", PAIR, "Equal-tailed."),
    optional(
        "ratio",
        NUMBER,
        "The odds or rate ratio: the estimate's exponential.",
        lambda each: each.ratios and each.ratios[0],
    ),
    optional("ratio_interval", PAIR, "The same for the interval.", lambda each: each.ratios and each.ratios[1:]),
)
DOCUMENT = document(
    key("model", TEXT, "The spec's name."),
    key("kind", TEXT, "The spec's model.", "spec.model.name"),
    key("outcome", TEXT, "The column that is predicted.", "spec.outcome"),
    key("observations", WHOLE, "The rows that were used, each as often as it was counted."),
    key("skipped", WHOLE, "The rows that had a missing value."),
    key("counts", or_null(map_of(WHOLE)), "The rows at each level, where there are levels."),
    key("coefficients", list_of(_COEFFICIENT), "What was fitted."),
    optional(
        "queries", PROBABILITIES, "The probability of each --query that is a claim.", lambda fit: fit.claims or None
    ),
    optional(
        "parameters",
        map_of(record(*SUMMARY_KEYS)),
        "A summary of each other --query.",
        lambda fit: fit.quantities or None,
    ),
    key("interval_mass", PROBABILITY, "The probability inside each interval.", "view.interval.mass"),
)
