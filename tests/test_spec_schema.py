"""The schema of a spec agrees with `bayes check`, and every schema describes its keys."""

import re
from pathlib import Path

import jsonschema
import pytest
import yaml
from conftest import spec, validator, write

from bayescli.data.samples import sample, samples
from bayescli.families import PRIORS
from bayescli.spec import decision, hypotheses, parameters
from bayescli.spec.parse import REGRESSION_KEYS, TABLE_KEYS

ROOT = Path(__file__).parents[1]
SCHEMAS = ["spec", "update", "step", "predict", "prediction", "decide", "score", "check"]

COIN = "hypotheses: {a: {likelihood: {H: 0.5, T: 0.5}}}\n"
NORMAL = "hypotheses: {a: {likelihood: {family: normal, mean: 0, sd: 1}}}\n"
MEASURED = (
    "experiments: {x: [], z: []}\n"
    "hypotheses: {a: {likelihood: {x: &n {family: normal, mean: 0, sd: 1}, z: {<<: *n, sd: 2}}}}\n"
)
SEEN = "evidence: {seen: {a: 1, b: 2}}\n"
LINEAR = "model: linear\noutcome: gpa\npredictors: [sat]\n"
ORDINAL = "model: ordinal\noutcome: gpa\npredictors: [sat]\n"
LOSS = "loss: {go: {a: 1}}"


def row(text):
    return f"hypotheses: {{a: {{likelihood: {text}}}}}\n"


def pair(a, b):
    return f"hypotheses: {{a: {a}, b: {b}}}\n{SEEN}"


def parameter(text, likelihood="{H: p}"):
    outcomes = "" if "family" in likelihood else "outcomes: [H, T]\n"
    return f"{outcomes}parameters: {{p: {text}}}\nlikelihood: {likelihood}\n"


def written():
    yield from ((name, sample(name).read_text("utf-8")) for name in samples() if "." not in name)
    yield from ((path.name, path.read_text("utf-8")) for path in sorted((ROOT / "tests" / "stored").glob("*.yaml")))
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        blocks = re.findall(r"^```yaml[^\n]*\n(.*?)^```$", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
        yield from ((f"{page.name}-{i}", block) for i, block in enumerate(blocks))


def accepted(bayes, text):
    return bayes.run("check", spec(text)).status == 0


def fits(text):
    return validator("spec").is_valid(yaml.safe_load(text))


def properties(schema):
    if isinstance(schema, dict):
        for keyword, value in schema.items():
            if keyword == "properties":
                yield from value.items()
            yield from properties(list(value.values()) if keyword == "properties" else value)
    elif isinstance(schema, list):
        for each in schema:
            yield from properties(each)


@pytest.mark.parametrize("text", [pytest.param(text, id=name) for name, text in written()])
def test_samples_stored_specs_and_those_in_the_docs_fit(bayes, text):
    if not accepted(bayes, text):
        pytest.skip("not a whole, valid spec")
    validator("spec").validate(yaml.safe_load(text))


GOOD = [
    row("{H: 3/5, T: 40%}"),
    row("{yes: 0.5, null: 0.25, 1: 0.25}"),
    row("{family: 0.2, work: 0.8}"),
    row("{family: 1/5, work: 4/5}"),
    row("{family: Poisson, rate: 0}"),
    row("{family: binomial, trials: 10.0, p: 1}"),
    row("{}") + "outcomes: [H]",
    row("{family: {H: 1}}") + "experiments: {family: [H, T]}",
    row("{1.1: 1}") + "outcomes: [1.1, 1.10]",
    row("{yes: 1}") + "outcomes: [yes, on, null]",
    COIN + "outcomes: []\ndata: []\ncounts:\ntitle:\nmissing:\ncategories: []\nrepeatable: []",
    COIN + "version: '1'\nheader: 'No'\nskip: '2'\ndecimal: Comma\nrepeatable: 'yes'\nsheet: 1\ntitle: 2024",
    COIN + "counts: H=2,T=1\ndata: HT",
    COIN + f"decision: {{{LOSS}, costs: {{}}, depends_on: Hypothesis}}",
    NORMAL + "cuts: [-.inf, 0, inf]\nleakage: Fold",
    NORMAL + "levels: ['0', '1', ..., '4', '6', ..., '10']",
    MEASURED + "levels: {x: [0, 1]}\ncuts: {z: [0, 1]}",
    pair("", "{}"),
    pair("{weight: 0}", "{weight: 7}"),
    "hypotheses: [a, {name: b}]\n" + SEEN,
    "hypotheses: [yes, 1, null]\nevidence: {seen: {yes: 1, 1: 2, null: 3}}",
    "parameters: {on: {values: [1, 2]}}\nlikelihood: {family: poisson, rate: on}",
    "parameters: {null: {prior: {family: dirichlet, counts: {a: 1, b: 1}}}}\nlikelihood: null",
    parameter("{values: [0.2, 0.4]}", "{family: p}") + "outcomes: [family, work]",
    parameter("{values: [1/3, 0.5], prior: {family: power_law, exponent: -1}}"),
    LINEAR.replace("linear", "Linear") + "approximation: normal",
    LINEAR.replace("[sat]", "[]"),
    ORDINAL + "levels: [no, maybe, yes]",
]
BAD = [
    "title: nothing else",
    *(COIN + more for more in ["outcome: x", "approximation: normal", "titel: x", "version: 2"]),
    *(COIN + more for more in ["outcomes: [H, T, H]", "experiments: {}", "evidence: {}", "leakage: fold"]),
    *(COIN + more for more in ["skip: -1", "header: maybe", "decimal: dot", "counts: {H: -1}", "counts: {H: 0.5}"]),
    COIN + "$schema: [a]",
    MEASURED + "outcomes: [H, T]",
    MEASURED + "levels: {x: [0, 1]}\ncuts: [0, 1]",
    MEASURED.replace("sd: 2", "sd: 0"),
    *(NORMAL + more for more in ["levels: [0, 1]\ncuts: [0, 1]", "levels: []", "cuts: [1]", "cuts: [0, 1, 1]"]),
    NORMAL + "cuts: {x: [0, 1]}",
    NORMAL + "cuts: [0, 1]\nleakage: drop",
    *(f"hypotheses: {each}\n{SEEN}" for each in ["[]", "{}", "[a, b, a]", "[a, {title: b}]"]),
    "hypotheses: [a, b]",
    "hypotheses: [a, b]\nevidence: {seen: {a: -1, b: 1}}",
    pair("{prior: 0.5, weight: 1}", "{prior: 0.5, weight: 1}"),
    pair("{prior: 0.5}", "{weight: 1}"),
    pair("{prior: 1}", ""),
    pair("{prior: 1.5}", "{prior: 0}"),
    pair("{weight: -1}", "{weight: 2}"),
    *map(row, ["{H: 1.5, T: 0}", "{H: -0.5, T: 1}", "[0.5, 0.5]", "{H: {x: 1}}"]),
    *map(row, ["{family: poison, rate: 1}", "{family: poisson}", "{family: poisson, rate: 1, sd: 1}"]),
    *map(row, ["{family: poisson, rate: -1}", "{family: geometric, p: 0}", "{family: binomial, trials: 2.5, p: 1}"]),
    row("{family: power_law, exponent: 1}"),
    "parameters: {}\nlikelihood: {H: p}",
    "parameters: {p: {values: [1]}}",
    "parameters: {a=b: {values: [1]}}\nlikelihood: {family: poisson, rate: a=b}",
    parameter("{values: [1]}") + SEEN,
    parameter("{values: [1]}", "{family: poison, rate: p}"),
    parameter("{values: [1]}", "{family: normal, mean: p, sd: 0}"),
    *map(parameter, ["{}", "{values: []}", "{values: [1, 1.0]}", "{prior: [1]}", "{values: [1], prior: [2]}"]),
    *map(parameter, ["{values: [0, 1], weight: [-1, 2]}", "{values: [1], prior: [1], weight: [1]}"]),
    *map(parameter, ["{prior: {family: betta, a: 1, b: 1}}", "{prior: {family: beta, a: 0, b: 1}}"]),
    parameter("{grid: {from: 0, to: 1, points: 3}, values: [1]}"),
    *(parameter(f"{{grid: {{from: 0, to: 1, {x}}}}}") for x in ["", "points: 3, step: 0.5", "points: 1", "step: 0"]),
    parameter("{prior: {family: dirichlet, counts: {H: 1}}}", "p"),
    parameter("{values: [1], prior: {family: dirichlet, counts: {H: 1, T: 1}}}", "p"),
    *(f"{COIN}decision: {{{each}}}" for each in ["", "loss: {}", "loss: {go: {}}", LOSS + ", payoff: {go: {a: 1}}"]),
    *(f"{COIN}decision: {{{LOSS}, {each}}}" for each in ["costs: {next: -1}", "experiment: next", "depends_on: x"]),
    *(LINEAR + more for more in [COIN, "data: [1]", "column: x", "levels: [0, 1]\ncuts: [0, 1]"]),
    LINEAR + "decision: {loss: {go: {0: 1, 1: 1}}}",
    LINEAR + "levels: [0, 1]\ndecision: {loss: {go: {0: 1, 1: 1}}, depends_on: hypothesis}",
    LINEAR + "levels: [0, 1]\ndecision: {loss: {go: {0: 1, 1: 1}}, costs: {next: 1}}",
    LINEAR.replace("linear", "probit"),
    LINEAR.replace("[sat]", "[sat, sat]"),
    "model: linear\noutcome: gpa",
    ORDINAL,
    ORDINAL + "levels: [low, low]",
    ORDINAL + "levels: [0, 1]\napproximation: normal",
]


@pytest.mark.parametrize("text", GOOD)
def test_unusual_specs_pass_both(bayes, text):
    bayes.text("check", spec(text))
    validator("spec").validate(yaml.safe_load(text))


@pytest.mark.parametrize("text", BAD)
def test_bad_specs_fail_both(bayes, text):
    assert (accepted(bayes, text), fits(text)) == (False, False)


@pytest.mark.parametrize(
    "text",
    [
        row("'normal(0, 1)'"),
        row("{family: binomial, trials: 2 * 5, p: 1 - 0.4}"),
        pair("{prior: 1 - 1/3}", "{prior: 1/3}"),
        parameter("{prior: 'beta(2, 2)'}", "{H: 1 - p}"),
        parameter("{grid: {from: -pi, to: pi, points: 2^4}, prior: 'normal(0, 1)'}"),
    ],
)
def test_text_may_stand_for_a_number_or_a_family(text):
    assert fits(text)


@pytest.mark.parametrize("name", SCHEMAS)
def test_each_schema_is_valid_and_describes_every_property(name):
    schema = validator(name).schema
    jsonschema.Draft202012Validator.check_schema(schema)
    found = list(properties(schema))
    assert found
    assert [key for key, each in found if not each.get("description")] == []


def test_the_schema_has_the_keys_that_the_parser_has():
    top = validator("spec").schema["properties"]
    assert set(top) == {"$schema", *TABLE_KEYS, *REGRESSION_KEYS}
    assert set(top["decision"]["properties"]) == set(decision.KEYS)
    parameter = validator("spec").schema["$defs"]["parameters"]["additionalProperties"]
    assert set(parameter["then"]["else"]["properties"]) == set(parameters.KEYS)
    assert {key for key, _ in properties(top["hypotheses"])} == {"name", *hypotheses.KEYS}


@pytest.mark.parametrize("name", PRIORS)
def test_a_family_is_described_with_its_ranges(name):
    texts = [each["description"] for key, each in properties(validator("spec").schema) if key == "family"]
    ranges = [f"{key} ({allowed.text})" for key, allowed in PRIORS[name].ranges.items()]
    assert any(all(each in text for each in ranges) for text in texts)


@pytest.mark.parametrize("text", [COIN, LINEAR])
def test_a_spec_may_name_its_schema(bayes, text):
    text = "$schema: any text at all\n" + text
    assert accepted(bayes, text)
    assert fits(text)
    problem = bayes.run("check", spec(text + "scheme: x"))
    assert "unknown key 'scheme'" in problem.out + problem.err
    assert "$schema" not in problem.out + problem.err


def test_a_saved_spec_keeps_its_schema(bayes):
    saved = bayes.text("update", spec("$schema: ./bayes.schema.json\n" + COIN), "-d", "HHT", "--format", "spec")
    assert yaml.safe_load(saved)["$schema"] == "./bayes.schema.json"
    assert fits(saved)
    assert bayes.json("update", write("saved.yaml", saved))["observations"] == 3
