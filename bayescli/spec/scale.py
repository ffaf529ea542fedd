"""Levels and cuts: the points at which a decision changes."""

from fractions import Fraction
from itertools import pairwise
from math import inf

from bayescli import limits
from bayescli.errors import listed
from bayescli.spec.nodes import Node, at_most_one
from bayescli.spec.numbers import label_number, number_text
from bayescli.spec.scope import Scope
from bayescli.spec.types import UNNAMED, Experiment, Scale

LEAKAGE = ("keep", "fold", "truncate")
_INFINITIES = {sign + name: float(sign + "inf") for sign in ("", "+", "-") for name in ("inf", ".inf", "infinity")}


def read_scale(fields: dict[str, Node], scope: Scope, words_allowed: bool = False) -> Scale | None:
    key = at_most_one(fields, "levels", "cuts")
    if key is None:
        if "leakage" in fields:
            raise fields["leakage"].error("there is no leakage without levels or cuts", "Add levels or cuts.")
        return None
    node = fields[key]
    texts = _expanded(node, [item.text(f"an item of {key}").strip() for item in node.items(key, "[0, 1, 2]")])
    if not 2 <= len(texts) <= limits.LEVELS:
        raise node.error(f"{key} lists {len(texts):,}", f"Give from 2 to {limits.LEVELS:,}.")
    leakage = fields["leakage"].choice("leakage", LEAKAGE) if "leakage" in fields else "keep"
    if key == "levels" and words_allowed and any(label_number(text) is None for text in texts):
        return words_scale(node.labels(key, "[low, high]"))
    ends = _INFINITIES if key == "cuts" else {}
    points = [ends.get(text.lower()) or scope.real(Node(text, node.file, node.line), key) for text in texts]
    if any(float(a) >= float(b) for a, b in pairwise(points)):
        raise node.error(f"the {key} do not go upwards", "List them from least to greatest, each once.")
    reach = (float(points[0] - (points[1] - points[0]) / 2), float(points[-1] + (points[-1] - points[-2]) / 2))
    if key == "levels":
        edges = [points[0], *((a + b) / 2 for a, b in pairwise(points)), points[-1]]
        return Scale(tuple(texts), tuple(map(float, edges)), reach, tuple(map(float, points)), leakage)
    labels = [f"[{a}, {b})" for a, b in pairwise(texts)]
    if points[-1] != inf:
        labels[-1] = labels[-1][:-1] + "]"
    return Scale(tuple(labels), tuple(map(float, points)), reach, (), leakage)


def words_scale(labels: tuple[str, ...]) -> Scale:
    return Scale(labels, (), (-inf, inf))


def _expanded(node: Node, texts: list[str]) -> list[str]:
    """`0, 0.5, ..., 2` written out."""
    dots = next((i for i, text in enumerate(texts) if text in ("...", "…")), None)
    if dots is None:
        return texts
    around = [label_number(text) for text in texts[max(dots - 2, 0) : dots] + texts[dots + 1 : dots + 2]]
    numbers = [number for number in around if number is not None]
    if len(numbers) == 3 and numbers[0] < numbers[1] < numbers[2]:
        first, second, last = numbers
        steps: Fraction = (last - second) / (second - first)
        if steps.denominator == 1 and steps + len(texts) <= 2 * limits.LEVELS:
            between = [number_text(second + i * (second - first)) for i in range(1, int(steps))]
            return _expanded(node, texts[:dots] + between + texts[dots + 1 :])
    raise node.error(
        "the dots cannot be filled in",
        f"Write two rising numbers, the dots, then an end that at most {limits.LEVELS:,} steps land on: 0,0.5,...,4.",
    )


def with_scales(fields: dict[str, Node], experiments: dict[str, Experiment], scope: Scope) -> dict[str, Experiment]:
    """A list cuts every measurement, or failing any, every count; a mapping cuts the experiments it names."""
    numeric = [name for name, each in experiments.items() if each.kind != "labels"]
    keyed = {key: fields[key] for key in ("levels", "cuts") if key in fields}
    if keyed and not numeric:
        key, node = next(iter(keyed.items()))
        raise node.error(f"{key} cut a count or a measurement, and this spec predicts neither", f"Remove {key}.")
    if keyed and UNNAMED not in experiments and all(isinstance(node.value, dict) for node in keyed.values()):
        example = f"{{{listed(numeric[:1])}: [0, 1, 2]}}"
        given = {key: node.fields(key, example, numeric) for key, node in keyed.items()}
        shared = {key: fields[key] for key in ("leakage",) if key in fields}
        scales = {
            name: read_scale({key: nodes[name] for key, nodes in given.items() if name in nodes} | shared, scope)
            for nodes in given.values()
            for name in nodes
        }
    else:
        measured = [name for name in numeric if experiments[name].kind == "measurements"]
        scales = dict.fromkeys(measured or numeric, read_scale(fields, scope))
    return {name: each._replace(scale=scales.get(name)) for name, each in experiments.items()}
