"""A spec's parameters and likelihoods in a line each, as they were typed."""

from collections.abc import Iterator, Mapping
from typing import Any

from bayescli.spec.formula_syntax import first_call
from bayescli.spec.types import Spec


def statements(spec: Spec) -> list[str]:
    fields = spec.source.plain()
    lines = list(_own(fields, ""))
    hypotheses = fields.get("hypotheses")
    for name, body in hypotheses.items() if isinstance(hypotheses, dict) else ():
        if isinstance(body, dict) and (body.get("parameters") or isinstance(body.get("likelihood"), str)):
            lines += _own(body, f"{name}: ")
    return lines


def _own(fields: Mapping[str, Any], whose: str) -> Iterator[str]:
    for name, prior in (fields.get("parameters") or {}).items():
        prior = prior["prior"] if isinstance(prior, dict) and list(prior) == ["prior"] else prior
        is_family = (isinstance(prior, str) and (first_call(prior) or prior == "flat")) or (
            isinstance(prior, dict) and "family" in prior
        )
        yield f"{whose}{name} {'~' if is_family else '=' if isinstance(prior, str) else 'has'} {_text(prior)}"
    likelihood = fields.get("likelihood")
    by_experiment = likelihood if isinstance(likelihood, dict) and "experiments" in fields else {"": likelihood}
    for name, own in by_experiment.items():
        if isinstance(own, dict) and "family" not in own:
            yield from (f"{whose}P({name}{'=' * bool(name)}{outcome}) = {_text(cell)}" for outcome, cell in own.items())
        elif own:
            yield f"{whose}{name or 'x'} ~ {_text(own)}"


def _text(value: Any) -> str:
    if isinstance(value, dict) and "family" in value:
        return (
            f"{value['family']}({', '.join(f'{key}={_text(each)}' for key, each in value.items() if key != 'family')})"
        )
    if isinstance(value, dict):
        return ", ".join(f"{key} {_text(each)}" for key, each in value.items())
    return ", ".join(map(_text, value)) if isinstance(value, list) else str(value)
