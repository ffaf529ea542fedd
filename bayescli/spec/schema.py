"""The shape of a spec as JSON Schema, for editors. Only `bayes check` knows whether the numbers add up.

The schema must accept whatever `bayes check` does. The parser reads every scalar as text, while an editor reads
`3/5` as text, `1` as a number and `yes` or `null` as something else again, so most types here are loose.
"""

from collections.abc import Iterable, Mapping
from math import isfinite
from typing import Any

from bayescli import limits
from bayescli.errors import listed
from bayescli.families import FAMILIES, PRIORS
from bayescli.families.base import COUNT, NOT_NEGATIVE, POSITIVE, PROBABILITY, REAL, Family, Range
from bayescli.families.matching import MATCHED
from bayescli.spec import descriptions as about
from bayescli.spec.parse import REGRESSION_KEYS, SCHEMA_KEY, TABLE_KEYS, VERSION
from bayescli.spec.regression import MODELS
from bayescli.spec.restated import OTHER_WAYS
from bayescli.spec.scale import LEAKAGE

Schema = dict[str, Any]
Descriptions = Mapping[str, str]


def list_of(items: Schema, least: int = 0) -> Schema:
    return {"type": "array", "items": items} | ({"minItems": least} if least else {})


def map_of(values: Schema, least: int = 0) -> Schema:
    return {"type": "object", "additionalProperties": values} | ({"minProperties": least} if least else {})


def any_of(*choices: Schema) -> Schema:
    return {"anyOf": list(choices)}


def all_of(*rules: Schema) -> Schema:
    return {"allOf": list(rules)}


def when(condition: Schema, then: Schema, otherwise: Schema | None = None) -> Schema:
    return {"if": condition, "then": then} | ({"else": otherwise} if otherwise else {})


def has(*keys: str) -> Schema:
    return {"type": "object", "required": list(keys)}


def has_any(*keys: str) -> Schema:
    return any_of(*map(has, keys))


def lacks(*keys: str) -> Schema:
    return {"propertyNames": {"not": {"enum": list(keys)}}}


def not_both(first: str, second: str) -> Schema:
    return {"not": has(first, second)}


def where(descriptions: Descriptions, fields: Mapping[str, Schema]) -> Schema:
    """What these keys must hold, if they are given."""
    return {"properties": {key: {"description": descriptions[key]} | value for key, value in fields.items()}}


def record(descriptions: Descriptions, fields: Mapping[str, Schema], required: Iterable[str] = ()) -> Schema:
    """A mapping with no keys but these."""
    return has(*required) | where(descriptions, fields) | {"additionalProperties": False}


def ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def number(allowed: Range = REAL, or_parameter: bool = False) -> Schema:
    """Bounds do not apply to text, such as `60%`. A parameter may be called `on` or `null`."""
    types = ["integer" if allowed.whole else "number", "string", *(["boolean", "null"] if or_parameter else [])]
    bounds = {"exclusiveMinimum" if allowed.above_low else "minimum": allowed.low, "maximum": allowed.high}
    return {"type": types} | {key: bound for key, bound in bounds.items() if isfinite(bound)}


def spelt(*words: str) -> Schema:
    """One of these in any letter case, as the parser allows. JSON Schema's patterns have no flag for that."""
    either_case = ("".join(f"[{c}{c.upper()}]" if c.isalpha() else c for c in word) for word in words)
    return {"type": "string", "pattern": rf"^\s*({'|'.join(either_case)})\s*$"}


def choice(*words: str) -> Schema:
    """The enum is what an editor offers."""
    return any_of({"enum": list(words)}, spelt(*words))


_TEXT: Schema = {"type": "string"}
_FREE_TEXT: Schema = {"type": ["string", "number", "boolean", "null"]}
_LABEL = _FREE_TEXT | {"minLength": 1}
# The labels `1.1` and `1.10`, or `yes` and `on`, are distinct, but equal once an editor has read them.
_LABELS = list_of(_LABEL) | when({"items": _TEXT}, {"uniqueItems": True})
_FLAG = any_of({"type": "boolean"}, spelt("true", "false", "yes", "no"))
_NOTHING: Schema = {"enum": [None, "", []]}


def _is_family(name: str) -> Schema:
    return has("family") | where(about.FAMILY, {"family": spelt(name)})


def _family(family: type[Family]) -> Schema:
    summary, arguments = about.FAMILIES[family.name]
    takes = listed(f"{key} ({allowed.text})" for key, allowed in family.ranges.items())
    order = [f"{a} {'at most' if family.discrete else 'below'} {b}" for a, b in family.ordered]
    descriptions = {"family": f"{summary}; it takes {takes}{', with ' + listed(order) if order else ''}."}
    descriptions |= {key: f"{arguments[key]}: {allowed.text}." for key, allowed in family.ranges.items()}
    fields = {key: number(allowed, or_parameter=True) for key, allowed in family.ranges.items()}
    ways = [
        tuple(family.ranges),
        *OTHER_WAYS.get(family.name, ()),
        *([("quantiles",)] if family.name in MATCHED else []),
    ]
    for key in (key for way in ways for key in way if key not in fields):
        descriptions[key] = about.RESTATED[key]
        fields[key] = map_of(number(), 2) | {"maxProperties": 2} if key == "quantiles" else number(or_parameter=True)
    one_way = any_of(*(has(*way) | {"maxProperties": len(way) + 1} for way in ways))
    return record(descriptions, {"family": _TEXT} | fields) | one_way


def _one_family(families: Mapping[str, Schema]) -> Schema:
    """Chosen by name, so that an editor reports that family's faults and no other's."""
    cases = (when(_is_family(name), schema) for name, schema in families.items())
    return has("family") | where(about.FAMILY, {"family": choice(*families)}) | all_of(*cases)


def _likelihood() -> Schema:
    """A family, a row or text. In `family: 1/5`, family is an outcome."""
    names_a_family = has("family") | where(about.FAMILY, {"family": _TEXT | {"pattern": r"^\s*[A-Za-z][^+*/^()]*$"}})
    urn = record(about.URN, {"family": _TEXT, "counts": map_of(number(COUNT, or_parameter=True), 1)}, ["counts"])
    family = _one_family({name: _family(each) for name, each in FAMILIES.items()} | {"urn": urn})
    row = {"additionalProperties": number(PROBABILITY, or_parameter=True)}
    return {"type": ["object", "string", "boolean", "null"]} | when(names_a_family, family, row)


def _every_hypothesis(rule: Schema) -> Schema:
    return where(about.SPEC, {"hypotheses": {"additionalProperties": rule, "items": rule}})


def _scale(item: Schema) -> Schema:
    # The dots may come more than once.
    no_dots = _TEXT | {"not": {"enum": ["...", "…"]}}
    rising = when(any_of({"items": {"type": "number"}}, {"items": no_dots}), {"uniqueItems": True})
    points = list_of(item, 2) | {"maxItems": limits.LEVELS} | rising
    return any_of(points, map_of(points))


_HYPOTHESIS_FIELDS = {
    "prior": number(PROBABILITY),
    "weight": number(NOT_NEGATIVE),
    "likelihood": {"type": ["object", "string", "boolean", "null"]},
    "parameters": ref("parameters"),
    "title": _FREE_TEXT,
    "description": _FREE_TEXT,
}
_HYPOTHESES = any_of(
    map_of(any_of(record(about.HYPOTHESIS, _HYPOTHESIS_FIELDS), _NOTHING), 1),
    list_of(any_of(record(about.HYPOTHESIS, {"name": _LABEL} | _HYPOTHESIS_FIELDS, ["name"]), _LABEL), 1)
    | when({"items": _TEXT}, {"uniqueItems": True}),
)

_GRID_FIELDS = {
    "from": number(),
    "to": number(),
    "points": number(COUNT._replace(low=2, high=limits.GRID_POINTS)),
    "step": number(POSITIVE),
}
_DIRICHLET = record(about.DIRICHLET, {"family": _TEXT, "counts": map_of(number(POSITIVE), 2)}, ["counts"])
_PRIOR_FAMILY = _one_family({name: _family(each) for name, each in PRIORS.items()} | {"dirichlet": _DIRICHLET})
_PARAMETER_FIELDS = {
    "grid": record(about.GRID, _GRID_FIELDS, ["from", "to"])
    | all_of(has_any("points", "step"), not_both("points", "step")),
    "values": list_of(number(), 1) | {"uniqueItems": True},
    "prior": when({"type": "object"}, _PRIOR_FAMILY, any_of(list_of(number(PROBABILITY), 1), _TEXT)),
    "weight": any_of(list_of(number(NOT_NEGATIVE), 1), number(POSITIVE, or_parameter=True)),
    "from": number(or_parameter=True),
    "to": number(or_parameter=True),
    "title": _FREE_TEXT,
    "description": _FREE_TEXT,
}
_NO_LIST: Schema = {"not": {"type": "array"}}
_UNKNOWN = record(about.PARAMETER, _PARAMETER_FIELDS) | all_of(
    not_both("grid", "values"),
    not_both("prior", "weight"),
    when(
        has_any("grid", "values"),
        where(about.PARAMETER, {"prior": {"not": _is_family("dirichlet")}}) | lacks("from", "to"),
        has_any("prior", "weight", "from", "to") | where(about.PARAMETER, {"prior": _NO_LIST, "weight": _NO_LIST}),
    ),
)
_PARAMETER = when({"type": "object"}, when(has("family"), _PRIOR_FAMILY, _UNKNOWN), number(or_parameter=True))
_PARAMETERS = map_of(_PARAMETER, 1) | {"propertyNames": {"pattern": "^[^=,<>]*$"}}

_AMOUNTS = map_of(when({"type": "object"}, map_of(number(), 1), number(or_parameter=True)), 1)
_DECISION_FIELDS = {
    "loss": _AMOUNTS,
    "payoff": _AMOUNTS,
    "depends_on": choice("hypothesis", "outcome"),
    "experiment": _LABEL,
    "costs": map_of(number(NOT_NEGATIVE)),
}
_ON_THE_OUTCOME = where(about.DECISION, {"depends_on": choice("outcome")})
_DECISION = record(about.DECISION, _DECISION_FIELDS) | all_of(
    has_any("loss", "payoff"),
    not_both("loss", "payoff"),
    when(has("experiment"), has("depends_on") | _ON_THE_OUTCOME),
)

_WEIGHING = number(NOT_NEGATIVE, or_parameter=True)
_FIELDS: dict[str, Schema] = {
    SCHEMA_KEY: _FREE_TEXT,
    "version": number(COUNT._replace(low=1, high=VERSION)),
    "title": _FREE_TEXT,
    "description": _FREE_TEXT,
    "hypotheses": _HYPOTHESES,
    "parameters": ref("parameters"),
    "outcomes": _LABELS,
    "experiments": map_of(_LABELS, 1),
    "likelihood": {"type": ["object", "string", "boolean", "null"]},
    "evidence": map_of(any_of(map_of(_WEIGHING, 1), _WEIGHING), 1),
    "repeatable": any_of(_FLAG, list_of(_LABEL)),
    "levels": _scale(_LABEL),
    "cuts": _scale(number()),
    "leakage": choice(*LEAKAGE),
    "decision": _DECISION,
    "data": any_of(_LABEL, list_of(_LABEL)),
    "counts": any_of(
        map_of(any_of(number(COUNT), map_of(any_of(number(COUNT), map_of(number(COUNT)))))), _TEXT, _NOTHING
    ),
    "censored": _LABEL,
    "by": _LABEL,
    "shared": any_of(_LABEL, list_of(_LABEL)),
    "transition": map_of(map_of(number(PROBABILITY, or_parameter=True)), 1),
    "state": record(
        about.STATE,
        {"observations": number(COUNT), "log_posterior": map_of(number()), "log_evidence": number()},
        ["observations", "log_posterior", "log_evidence"],
    ),
    **dict.fromkeys(("data_file", "column", "count_column", "encoding", "sheet", "outcome", "exposure"), _LABEL),
    "decimal": choice("point", "comma"),
    "header": _FLAG,
    "skip": number(COUNT),
    "missing": any_of(_FREE_TEXT, _LABELS),
    "categories": _LABELS,
    "model": choice(*MODELS),
    "predictors": any_of(_LABELS, _TEXT),
    "approximation": choice("normal"),
}

_WITH_HYPOTHESES = all_of(
    any_of(
        _every_hypothesis(has("prior") | lacks("weight")),
        _every_hypothesis(has("weight") | lacks("prior")),
        _every_hypothesis(lacks("prior", "weight")),
    ),
    when(
        all_of(lacks("likelihood"), any_of(lacks("evidence"), has_any("outcomes", "experiments"))),
        _every_hypothesis(has("likelihood")),
    ),
)
_WITH_PARAMETERS_ALONE = any_of(has("likelihood"), has("evidence") | lacks("outcomes", "experiments"))


def _every_likelihood(shape: Schema) -> Schema:
    return all_of(
        where(about.SPEC, {"likelihood": shape}), _every_hypothesis(where(about.HYPOTHESIS, {"likelihood": shape}))
    )


# Where an outcome is called family, `family: p` may name a parameter, and cannot be told from a misspelt family.
_WITHOUT_FAMILY: Schema = {"items": {"not": {"const": "family"}}}
_LIKELIHOODS = when(
    where(about.SPEC, {"outcomes": _WITHOUT_FAMILY, "experiments": map_of(_WITHOUT_FAMILY)}),
    when(has("experiments"), _every_likelihood(map_of(ref("likelihood"), 1)), _every_likelihood(ref("likelihood"))),
)

_ONE_SCALE = not_both("levels", "cuts") | where(about.SPEC, {"levels": {"type": "array"}, "cuts": {"type": "array"}})
_SCALES_BY_EXPERIMENT = has("experiments") | where(about.SPEC, {"levels": has(), "cuts": has()})
_TABLE = all_of(
    lacks(*(key for key in REGRESSION_KEYS if key not in TABLE_KEYS)),
    has_any("hypotheses", "parameters"),
    when(has("hypotheses"), _WITH_HYPOTHESES, _WITH_PARAMETERS_ALONE),
    _LIKELIHOODS,
    when(has("state"), has("transition")),
    when(has("transition"), has("hypotheses")),
    when(lacks("hypotheses"), where(about.SPEC, {"evidence": map_of(_WEIGHING)})),
    not_both("outcomes", "experiments"),
    any_of(_ONE_SCALE, _SCALES_BY_EXPERIMENT),
)


def _predicts(*kinds: str) -> Schema:
    return where(about.SPEC, {"model": spelt(*(name for name, model in MODELS.items() if model.predicts in kinds))})


_REGRESSION = all_of(
    lacks(*(key for key in TABLE_KEYS if key not in REGRESSION_KEYS)),
    has("model", "outcome", "predictors") | where(about.SPEC, {"predictors": {"type": "array"}}),
    _ONE_SCALE,
    when(_predicts("measurements", "counts"), where(about.SPEC, {"levels": {"items": number()}})),
    when(_predicts("levels"), has_any("levels", "cuts")),
    when(has("approximation"), _predicts("measurements")),
    when(has("exposure"), _predicts("counts")),
    when(has("decision"), any_of(has_any("levels", "cuts"), _predicts("yes or no"))),
    where(about.SPEC, {"decision": _ON_THE_OUTCOME | lacks("costs", "experiment")}),
)

SPEC_SCHEMA: Schema = (
    record(about.SPEC, _FIELDS)
    | all_of(
        when(any_of(has("model"), has("predictors") | lacks("hypotheses", "parameters")), _REGRESSION, _TABLE),
        when(has("leakage"), has_any("levels", "cuts")),
    )
    | {"$defs": {"likelihood": _likelihood(), "parameters": _PARAMETERS}}
)
