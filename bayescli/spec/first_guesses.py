"""For a spec that was refused: what a newcomer may have meant, and the line that would have worked."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from bayescli.errors import BayesError, quoted
from bayescli.spec.hypotheses import KEYS
from bayescli.spec.nodes import Node
from bayescli.spec.numbers import label_number

# What a web page or a word processor puts in place of plain characters.
_PASTED = {
    "a non-breaking or invisible space": dict.fromkeys("\u00a0\u202f\u2002\u2003\u2009", " ") | {"\u200b": ""},
    "curly quotes": dict.fromkeys("\u201c\u201d", '"'),
    "a tab": {"\t": "  "},
    "a fraction sign": {sign: unicodedata.normalize("NFKC", sign).replace("\u2044", "/") for sign in "½⅓⅔¼¾⅕⅙⅛"},
}
_CALLS = {
    "uniform": "uniform(0, 1)",
    "beta": "beta(2, 2)",
    "bernoulli": "bernoulli(p)",
    "binomial": "binomial(10, p)",
    "poisson": "poisson(p)",
    "normal": "normal(p, 1)",
    "exponential": "exponential(p)",
}


def in_pasted_text(text: str, errors: Sequence[BayesError], file: str) -> BayesError | None:
    """An odd character on a line that was refused, or in any line's indentation."""
    refused, lines = {error.place for error in errors}, text.split("\n")
    for what, plain in _PASTED.items():
        for number, line in enumerate(lines if any(each in text for each in plain) else (), 1):
            telling = f"{file}:{number}" in refused or line[:1] in plain or line.startswith("outcomes")
            if telling and any(each in line for each in plain):
                right = line.translate(str.maketrans(plain)).rstrip()[:200]
                return BayesError(
                    f"this line has {what}", f"Type it again, and any like it: {right}", f"{file}:{number}"
                )
    return None


def guesses(fields: Mapping[str, Node]) -> Iterator[BayesError]:
    outcomes = _items(fields.get("outcomes"))
    if (node := fields.get("outcomes")) and isinstance(node.value, str):
        yield node.error("outcomes is a list, in brackets", f"Write outcomes: [{node.value}].")
    if "replace" in fields:
        yield fields["replace"].error("there is no key replace", _of_a_key("", "replace", fields["replace"], ()) or "")
    hypotheses = _entries(fields.get("hypotheses"))
    yield from _of_hypotheses(hypotheses, outcomes)
    yield from _of_parameters(fields)
    for key in ("prior", "priors", "odds", "prior_odds", "likelihoods") if "hypotheses" in fields else ():
        if key in fields:
            name = next(iter(hypotheses or _items(fields["hypotheses"])), "A")
            remedy = (
                _as_weights(fields[key], name)
                or f"Under hypotheses, write {name}: {{prior: 1/2, likelihood: {{H: 0.5}}}}."
            )
            yield fields[key].error(f"{key} goes inside each hypothesis", remedy)


def _of_hypotheses(hypotheses: Mapping[str, Node], outcomes: Sequence[str]) -> Iterator[BayesError]:
    first, bodies = next(iter(outcomes), "H"), {name: _entries(node) for name, node in hypotheses.items()}
    bare = {name: own for name, body in bodies.items() if (own := body.get("likelihood")) and _is_number(own)}
    for node in list(bare.values())[:1]:
        row = ", ".join(f"{name}: {own.value}" for name, own in islice(bare.items(), 6))
        listing = "" if outcomes else ", with outcomes: [H, T] at the top"
        remedy = (
            f"Name it: likelihood: {{{first}: {node.value}}}{listing}. "
            f"Or, for one thing seen, write at the top evidence: {{seen: {{{row}}}}}, and give --data seen."
        )
        yield node.error(f"the likelihood {node.value} does not say of what outcome it is", remedy)
    for name, body in bodies.items():
        if _is_number(hypotheses[name]):
            remedy = f"Write {name}: {{prior: {hypotheses[name].value}, likelihood: {{{first}: 0.5}}}}."
            yield hypotheses[name].error(f"the number after {quoted(name)} does not say what it is", remedy)
        for key, node in body.items():
            if instead := _of_a_key(name, key, node, outcomes):
                yield node.error(f"{key} cannot be written like this", instead)


def _of_a_key(name: str, key: str, node: Node, outcomes: Sequence[str]) -> str | None:
    if key in ("odds", "prior_odds") or (key == "prior" and ":" in str(node.value)):
        return _as_weights(node, name) or f"For odds of 1 to 10, give {name} weight: 1, and the other weight: 10."
    if key == "prior" and (parts := re.fullmatch(r"(\d+) (?:in|out of) ([\d,]+)", str(node.value))):
        return f"Write prior: {parts[1]}/{parts[2].replace(',', '')}."
    if key in outcomes and key not in KEYS:
        return f"Write likelihood: {{{key}: {node.plain()}}}."
    if key == "replace":
        return "To draw without replacement, write likelihood: {family: urn, counts: {red: 3, blue: 2}}."
    if key == "sensitivity" and _is_number(node):
        return f"Write likelihood: {{positive: {node.value}}}, with outcomes: [positive, negative] at the top."
    if key == "specificity" and _is_number(node):
        return f"Write likelihood: {{negative: {node.value}}}, with outcomes: [positive, negative] at the top."
    if key == "likelihood" and (cells := _items(node)):
        row = ", ".join(f"{outcome}: {cell}" for outcome, cell in zip(outcomes or "HT", cells[:8], strict=False))
        return f"Name each outcome: likelihood: {{{row}}}."
    return None


def _of_parameters(fields: Mapping[str, Node]) -> Iterator[BayesError]:
    parameters = _entries(fields.get("parameters"))
    if "prior" in fields and not fields.keys() & {"hypotheses", "parameters"}:
        remedy = f'Write parameters: {{p: "{fields["prior"].plain()}"}}, and name p in the likelihood.'
        yield fields["prior"].error("a prior belongs to a parameter, which needs a name", remedy)
    if (
        (node := fields.get("parameters"))
        and isinstance(node.value, str)
        and (parts := re.match(r"(\w+) *[~=] *(.+)", node.value))
    ):
        yield node.error("a parameter's name is followed by a colon", f"Write {parts[1]}: {parts[2]}.")
    for name, node in parameters.items():
        text = str(node.value).strip()
        if text.lower() in ("uniform", "beta") and text not in parameters:
            yield node.error(f"{text} needs its arguments", f"Write {name}: {_CALLS[text.lower()]}.")
        if text.startswith("N("):
            yield node.error("N could have a variance or an sd", f"With an sd, write {name}: normal{text[1:]}.")
    if (node := fields.get("likelihood")) and isinstance(node.value, str):
        name, text = next(iter(parameters), "p"), node.value.strip()
        if text.lower() in _CALLS and text not in parameters:
            yield node.error(
                f"{text} needs its arguments",
                f"Write likelihood: {_CALLS[text.lower()].replace('(p', f'({name}').replace(' p)', f' {name})')}.",
            )
        if re.match(r"binomial\(n\b", text) and "n" not in parameters and "predictors" not in fields:
            yield node.error(
                "n has no value",
                f"Write the number, as in binomial(10, {name}); or bernoulli({name}), with data such as 7/10.",
            )
        if text.startswith(("multinomial(", "categorical(")):
            yield node.error(
                "there is no such family", f"Write likelihood: {name}, where {name} is a dirichlet, and give --counts."
            )


def _as_weights(node: Node, name: str) -> str | None:
    parts = re.fullmatch(r"([\d.]+) *(?::|to) *([\d.]+)", str(node.value).strip())
    return parts and f"For these odds, give {name} weight: {parts[1]}, and the other weight: {parts[2]}."


def _is_number(node: Node) -> bool:
    return isinstance(node.value, str) and label_number(node.value) is not None


def _entries(node: Node | None) -> Mapping[str, Node]:
    return node.value if node and isinstance(node.value, dict) else {}


def _items(node: Node | None) -> list[str]:
    return (
        [each.value for each in node.value if isinstance(each.value, str)]
        if node and isinstance(node.value, list)
        else []
    )
