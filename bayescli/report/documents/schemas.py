"""What `bayes schema` prints for each kind of output."""

from bayescli.report.documents import (
    cases,
    check,
    decide,
    fit,
    group_decisions,
    groups,
    predict,
    score,
    several,
    simulate,
    stream,
    triage,
    trial,
    update,
    vary,
)
from bayescli.report.documents.shapes import Schema, Shape


def _either(*shapes: Shape) -> Schema:
    return {"type": "object", "anyOf": [shape.schema for shape in shapes]}


SCHEMAS: dict[str, Schema] = {
    "update": _either(update.DOCUMENT, fit.DOCUMENT, groups.DOCUMENT, triage.DOCUMENT, several.DOCUMENT),
    "step": _either(stream.LINE, groups.LINE, triage.LINE),
    "predict": _either(predict.DOCUMENT, cases.DOCUMENT, trial.DOCUMENT),
    "prediction": _either(predict.LINE, cases.LINE, trial.DOCUMENT),
    "decide": _either(decide.DOCUMENT, triage.DOCUMENT, group_decisions.DOCUMENT),
    "score": score.DOCUMENT.schema,
    "simulate": simulate.DOCUMENT.schema,
    "check": check.DOCUMENT.schema,
}


for _verb in ("update", "predict", "decide"):
    SCHEMAS[_verb] |= {"properties": vary.SWEEP.schema["properties"]}
