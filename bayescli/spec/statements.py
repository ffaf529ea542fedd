"""A spec in a line for each thing that it assumes, with its numbers as they were typed."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from bayescli.families import FAMILIES
from bayescli.spec.formula import names_in
from bayescli.spec.formula_syntax import first_call
from bayescli.spec.numbers import number_text
from bayescli.spec.types import Row, Spec

_CONVENTIONS = {
    "geometric": "the failures before the first success",
    "negative_binomial": "the failures before that many successes",
}


def statements(spec: Spec, with_rows: bool) -> list[str]:
    """Without `with_rows` it leaves out priors and rows of plain numbers, which a table of likelihoods has."""
    fields = spec.source.plain()
    lines = list(_own(fields, "", "experiments" in fields))
    hypotheses = fields.get("hypotheses")
    bodies = list(hypotheses.values() if isinstance(hypotheses, dict) else hypotheses or ())
    rows = (row for each in spec.experiments.values() for row in each.likelihoods)
    plain = not lines and all(isinstance(row, Row) and not (row.urn or names_in(*row.terms.values())) for row in rows)
    for hypothesis, body in zip(spec.hypotheses, bodies, strict=True) if with_rows or not plain else ():
        lines.append(f"{hypothesis.name}: prior {number_text(hypothesis.prior)}")
        lines += _own(body, f"{hypothesis.name}: ", "experiments" in fields) if isinstance(body, dict) else ()
    for name, own in fields.get("evidence", {}).items() if with_rows or not plain else ():
        lines.append(f"likelihood of {name}: {_text(own)}")
    lines += (f"after each datum, {name} becomes: {_text(row)}" for name, row in fields.get("transition", {}).items())
    return lines


def decision_statements(spec: Spec) -> list[str]:
    decision = spec.source.plain().get("decision", {})
    amounts = [
        f"{key} of {action}: {_text(own)}"
        for key in ("loss", "payoff")
        for action, own in decision.get(key, {}).items()
    ]
    return [*amounts, f"costs: {_text(decision['costs'])}"] if "costs" in decision else amounts


def _own(fields: Mapping[str, Any], whose: str, named: bool) -> Iterator[str]:
    for name, prior in (fields.get("parameters") or {}).items():
        prior = prior["prior"] if isinstance(prior, dict) and list(prior) == ["prior"] else prior
        is_family = bool(first_call(prior) or prior == "flat") if isinstance(prior, str) else "family" in prior
        yield f"{whose}{name} {'~' if is_family else '=' if isinstance(prior, str) else 'has'} {_text(prior)}"
    likelihood = fields.get("likelihood")
    for name, own in likelihood.items() if named and isinstance(likelihood, dict) else [("", likelihood)]:
        if isinstance(own, dict) and str(own.get("family")).lower() == "urn":
            yield f"{whose}an urn of {_text(own['counts'])}, drawn without replacement"
        elif isinstance(own, dict) and "family" not in own:
            yield from (f"{whose}P({name}{'=' * bool(name)}{outcome}) = {_text(cell)}" for outcome, cell in own.items())
        elif own:
            convention = _CONVENTIONS.get(first_call(_text(own)) or "")
            yield f"{whose}{name or 'x'} ~ {_text(own)}" + f", which counts {convention}" * bool(convention)


def _text(value: Any) -> str:
    if isinstance(value, dict) and "family" in value:
        return (
            f"{value['family']}({', '.join(f'{key}={_text(each)}' for key, each in value.items() if key != 'family')})"
        )
    if isinstance(value, dict):
        return ", ".join(f"{key} {_text(each)}" for key, each in value.items())
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    # Books differ in whether these take a variance, an sd, a rate or a scale.
    if call := re.fullmatch(r"(normal|gamma|lognormal|weibull)\(([^=(),]+),([^=(),]+)\)", value.strip()):
        first, second = FAMILIES[call[1]].ranges
        return f"{call[1]}({first}={call[2].strip()}, {second}={call[3].strip()})"
    return str(value)
