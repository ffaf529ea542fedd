"""A spec with `model`, `outcome` and `predictors`."""

import re
from collections.abc import Container, Iterable, Mapping
from itertools import combinations

from bayescli import limits
from bayescli.errors import BayesError, quoted
from bayescli.spec.decision import read_decision
from bayescli.spec.formula import Formula, Term, name_of, named, names_in
from bayescli.spec.labels import NO_AND_YES, Labels, folded
from bayescli.spec.nodes import Node, free_text
from bayescli.spec.scale import read_scale, words_scale
from bayescli.spec.scope import Scope, folded_with_texts
from bayescli.spec.types import FileOptions, ModelKind, Predictor, RegressionSpec, Scale, StoredFile

MODELS = {
    each.name: each
    for each in (
        ModelKind("linear", "measurements"),
        ModelKind("logistic", "yes or no", "odds ratio"),
        ModelKind("ordinal", "levels"),
        ModelKind("multinomial", "levels", "odds ratio"),
        ModelKind("poisson", "counts", "rate ratio"),
        ModelKind("negative_binomial", "counts", "rate ratio"),
    )
}


def read_regression(
    root: Node, fields: dict[str, Node], scope: Scope, data_file: StoredFile | None, options: FileOptions
) -> RegressionSpec:
    example = "{model: linear, outcome: gpa, predictors: [sat], levels: [0, 1, 2, 3, 4]}"
    root.fields("the spec", example, fields, ("model", "outcome", "predictors"))
    model = MODELS[fields["model"].choice("model", MODELS)]
    outcome = fields["outcome"].text("outcome")
    texts = fields["predictors"].labels("predictors", "[sat, hgpa]")
    if folded(outcome) in map(folded, texts):
        raise fields["predictors"].error(f"the outcome {quoted(outcome)} is also a predictor", "Remove it.")
    predictors = tuple(_predictor(text, fields["predictors"].place) for text in texts)

    if "categories" in fields:
        chosen = fields["categories"].items("categories", "[zip]")
        options = options._replace(
            categories=tuple(each.choice("predictor", possible_columns(predictors)) for each in chosen)
        )
    if "approximation" in fields:
        if model.predicts != "measurements":
            raise fields["approximation"].error("approximation goes with model: linear", "Remove it.")
        fields["approximation"].choice("approximation", ["normal"])
    if "exposure" in fields and model.predicts != "counts":
        remedy = "Use model: poisson or negative_binomial, or list the column under predictors."
        raise fields["exposure"].error("exposure goes with a model of counts", remedy)

    scale = _scale(fields, scope, model)
    decision = read_decision(fields["decision"], (), scope, "outcome") if "decision" in fields else None
    if decision and (decision.depends_on != "outcome" or (scale is None and model.predicts != "yes or no")):
        remedy = "Write depends_on: outcome, and give levels or cuts."
        raise fields["decision"].error("with predictors, a decision depends on the outcome's level", remedy)
    return RegressionSpec(
        root,
        free_text(fields, "title"),
        free_text(fields, "description"),
        model,
        outcome,
        predictors,
        fields["exposure"].text("exposure") if "exposure" in fields else None,
        scale,
        "approximation" in fields,
        decision,
        data_file,
        options,
    )


def _scale(fields: dict[str, Node], scope: Scope, model: ModelKind) -> Scale | None:
    if model.predicts == "yes or no" and "levels" in fields and "cuts" not in fields:
        # Even as numbers they are two labels, and 0.7 is neither.
        scale: Scale | None = words_scale(fields["levels"].labels("levels", "[no, yes]"))
    else:
        scale = read_scale(fields, scope, words_allowed=model.predicts == "levels")
    if model.predicts == "levels" and (scale is None or len(scale.labels) < 2):
        raise fields["model"].error(f"model {model.name} needs two or more levels", "Add levels: [0, 1, 2], or cuts.")
    if model.predicts == "yes or no" and scale and len(scale.labels) != 2:
        found = f"model {model.name} has two levels, and here there are {len(scale.labels)}"
        raise fields["model"].error(found, "For more, use model: ordinal or multinomial.")
    return scale


def with_two_levels(spec: RegressionSpec, cell: str) -> RegressionSpec:
    """A model of yes or no that lists no levels takes them from how this outcome is spelt."""
    if spec.scale or spec.model.predicts != "yes or no":
        return spec
    for labels in NO_AND_YES:
        if Labels(labels, "level").find(cell):
            return spec._replace(scale=words_scale(labels))
    raise BayesError(
        f"in column {quoted(spec.outcome)}, {quoted(cell.strip())} is not 0 or 1, false or true, or no or yes",
        "List the two levels, with the event last, as in levels: [lived, died].",
    )


def _predictor(text: str, place: str) -> Predictor:
    from bayescli.spec.formula_syntax import parse_formula

    texts: dict[str, frozenset[str]] = {}

    def formula(piece: str) -> Term:
        typed = parse_formula(piece, ())
        return folded_with_texts(typed, names_in(typed), texts)

    try:
        whole = formula(text)
        if not isinstance(whole, Formula) or not whole.names:
            raise BayesError(f"{quoted(text)} names no column", "Remove it: every model has an intercept.")
        factors = {name_of(whole) or text.strip(): whole}
        if whole.operation == "*":
            pieces = {name_of(formula(piece)) or piece: formula(piece) for piece in _between_stars(text)}
            parts = {name: each for name, each in pieces.items() if isinstance(each, Formula) and each.names}
            if len(parts) == len(_between_stars(text)):
                factors = parts
        if len(factors) > limits.INTERACTION:
            raise BayesError(f"{quoted(text)} has more than {limits.INTERACTION} parts", "Multiply fewer columns.")
    except BayesError as error:
        return Predictor(text, place, error.at(place))
    return Predictor(text, place, factors, texts)


def _between_stars(text: str) -> list[str]:
    """The pieces of a product, without cutting inside brackets or quotes."""
    pieces, depth = [""], 0
    for token in re.findall(r"""`[^`]*`|"[^"]*"|'[^']*'|\*\*|.""", text, re.DOTALL):
        depth += (token == "(") - (token == ")")
        if token == "*" and not depth:
            pieces.append("")
        else:
            pieces[-1] += token
    return [piece.strip() for piece in pieces]


def possible_columns(predictors: Iterable[Predictor]) -> list[str]:
    """Before any table has shown which are formulas."""
    names = []
    for each in predictors:
        names += [
            each.text,
            *(() if isinstance(each.factors, BayesError) else sorted(names_in(*each.factors.values()))),
        ]
    return list(dict.fromkeys(names))


def factors_of(predictor: Predictor, columns: Container[str]) -> Mapping[str, Formula]:
    """A column's whole name comes before any formula."""
    if predictor.text in columns or isinstance(predictor.factors, BayesError):
        return {predictor.text: named(predictor.text)}
    return predictor.factors


def effects_of(spec: RegressionSpec, columns: Container[str]) -> list[dict[str, Formula]]:
    """The factors of each main effect, and then of each interaction. A product brings in all its parts."""
    effects: dict[frozenset[Formula], dict[str, Formula]] = {}
    spelling: dict[Formula, str] = {}
    for predictor in spec.predictors:
        factors = [(spelling.setdefault(each, name), each) for name, each in factors_of(predictor, columns).items()]
        for size in range(1, len(factors) + 1):
            for some in map(dict, combinations(factors, size)):
                effects.setdefault(frozenset(some.values()), some)
    return sorted(effects.values(), key=len)
