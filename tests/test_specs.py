"""Reading specs: numbers, labels, mistakes, limits, and what was saved."""

import json
from pathlib import Path

import pytest
import yaml
from conftest import close, spec, validator, values, write

from bayescli.data.samples import samples

TWO = "hypotheses:\n  a: {likelihood: {H: 0.5, T: 0.5}}\n"
GRID = "parameters:\n  p: {grid: {from: 0, to: 1, points: 5}}\n"


@pytest.mark.parametrize("text", ["0.6", ".6", "3/5", "60%", "6e-1", "'0.60'", "+0.6", "60 %"])
def test_numbers_are_exact(bayes, text):
    spec(f"outcomes: [H, T]\nhypotheses: {{a: {{likelihood: {{H: {text}}}}}}}")
    assert values(bayes.prediction("spec.yaml", "--fractions")["probabilities"]) == ["3/5", "2/5"]


def test_labels_stay_as_typed_and_survive_saving(bayes):
    labels = ["yes", "no", "on", "null", "010", "1.10", "1:3", "2027-01-02", "~", "1e9999", "é"]
    spec("hypotheses:\n  a:\n    likelihood:\n" + "".join(f"      {label}: 1/11\n" for label in labels))
    saved = bayes.text("update", "spec.yaml", *(f"--data={label}" for label in labels), "--format", "spec")
    found = bayes.json("update", stdin=saved)
    assert (list(found["prior_predictive"]), found["observations"]) == (labels, 11)


def test_anchors_and_merges(bayes):
    spec("hypotheses:\n  a: &a {weight: 1, likelihood: {H: .5, T: .5}}\n  b: {<<: *a, weight: 3}\n  c: *a")
    assert values(bayes.json("update", "spec.yaml")["prior"]) == [0.2, 0.6, 0.2]


@pytest.mark.parametrize(
    ("row", "accepted"),
    [
        ("0.333, 0.333, 0.333", True),
        ("33.3%, 33.3%, 33.3%", True),
        ("0.667, 0.25, 0.0833", True),
        ("0.5, 0.5, 1.2e-120", True),
        ("0.33, 0.33, 0.33", False),
        ("0.95, 0.04, 0", False),
        ("0.5, 0.497, 0", False),
        ("1/3, 1/3, 0.332", False),
    ],
)
def test_only_rounding_is_rescaled(bayes, row, accepted):
    cells = ", ".join(f"{k}: {v}" for k, v in zip("abc", row.split(", "), strict=True))
    result = bayes.run("update", spec(f"hypotheses: {{h: {{likelihood: {{{cells}}}}}}}"))
    assert (result.status, "rescaled" in result.err) == ((0, True) if accepted else (2, False))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (TWO + "  b: {likelihood: {H: 0.6, T: 0.2}}", 3, "0.8"),
        (TWO + "  a: {likelihood: {H: 1}}", 3, "twice"),
        (TWO + "  b: {liklihood: {H: 1}}", 3, "Did you mean 'likelihood'"),
        (TWO + "  b: {likelihood: {H: 0.6, t: 0.4}}", 3, "Did you mean 'T'"),
        (TWO + "  b: {likelihood: {H: 1.2, T: -0.2}}", 3, "1.2"),
        (TWO + "  b: {likelihood: {H:0.5}}", 3, "space after the colon"),
        (TWO + "  b: {likelihood: {H: 0,5}}", 3, "0.5"),
        (TWO + "  b: {prior: 1, likelihood: {H: 1}}", 2, "no prior"),
        (TWO + "  b: {likelihood: {family: poisson, rate: 1}}", 2, "whole numbers"),
        (TWO + "version: 2", 3, "Upgrade"),
        (TWO + "levels: [0, 1]", 3, "neither"),
        (TWO + "data: [H, X]", 3, "'X'"),
        (TWO + "evidence: {H: {a: 1}}", 3, "also an outcome"),
        (TWO + "decision:\n  loss:\n    go: {b: 1}", 5, "unknown hypothesis 'b'"),
        (TWO + "---\n" + TWO, 3, "second"),
        (TWO + "title: !!python/object:os.system x", 3, "tags"),
        (TWO + "\tb: 1", 3, "a tab"),
        ("hypotheses:\n  a: {prior: 2, likelihood: {H: 1}}", 2, "weight"),
        ("hypotheses:\n  a: {likelihood: {family: normal, mean: 0, sd: 0}}", 2, "above 0"),
        ("hypotheses:\n  a: {weight: 1e-999999999, likelihood: {H: 1}}", 2, "limit"),
        ("hypotheses: &h {a: {likelihood: *h}}", 1, "itself"),
        ("hypotheses: " + "[" * 100_000, 1, "nest"),
        (
            "a: &a [x, x]\n"
            + "".join(f"{b}: &{b} [{f'*{a},' * 9}]\n" for a, b in zip("abcdefgh", "bcdefghi", strict=True)),
            8,
            "aliases",
        ),
        (GRID + "likelihood: {H: p}", 3, "List the outcomes"),
        (GRID + "likelihood: {family: poisson, rate: q}", 3, "unknown parameter"),
        (GRID + "likelihood: {family: normal, mean: 0, sd: p}", 3, "where 'p' is 0, the sd"),
        (GRID + "likelihood: {family: binomial, trials: p, p: 0.5}", 3, "whole"),
        (GRID + "likelihood: {family: uniform, low: 0.5, high: p}", 3, "less than"),
        (GRID + "likelihood: {family: poisson, rate: 1}", 2, "never names"),
        (GRID + "outcomes: [a, b, c]\nlikelihood: {a: p, b: p}", 4, "the sum of this row is 1.5"),
        (GRID.replace("points: 5", "step: 0.3") + "likelihood: {family: poisson, rate: p}", 2, "End at 0.9"),
        (GRID.replace("5", "1e9") + "likelihood: {family: poisson, rate: p}", 2, "10,000,000"),
        (
            GRID.replace("}}", "}, prior: {family: beta, a: .5, b: .5}}") + "likelihood: {family: poisson, rate: p}",
            2,
            "infinite",
        ),
        ("parameters: {p: 'normal(9, 1)'}\nlikelihood: {family: poisson, rate: p}", 2, "cut it off"),
    ],
    ids=lambda value: str(value)[-24:],
)
def test_mistakes_have_a_place_and_a_remedy(bayes, text, line, words):
    message = bayes.error("check", spec(text))
    assert f"spec.yaml:{line}:" in message and words in message


def test_json_with_escaped_emoji(bayes):
    spec(json.dumps({"hypotheses": {"😀 \\ud83d\\ude00": {"likelihood": {"H": 1}}}}))
    assert list(bayes.json("update", "spec.yaml")["prior"]) == ["😀 \\ud83d\\ude00"]


def test_check_lists_every_problem(bayes):
    spec(TWO + "  b: {likelihood: {H: 0.6, T: 0.2}}\ndata: [W]\ndecision: {loss: {go: {z: 1}}}")
    assert all(f"spec.yaml:{line}:" in bayes.error("check", "spec.yaml") for line in (3, 4, 5))
    spec(TWO + "  b: {likelihood: {H: 0.6, T: 0.2}}\n  c: {likelihood: {H: x}}\n  d: {priro: 1}\ntitel: t")
    assert all(f"spec.yaml:{line}:" in bayes.error("check", "spec.yaml") for line in (3, 4, 5, 6))


@pytest.mark.parametrize("name", [name for name in samples() if "." not in name])
def test_samples_are_valid_and_fit_the_schema(bayes, name):
    text = bayes.text("example", name)
    assert bayes.json("check", spec(text))["specs"][0]["valid"]
    validator("spec").validate(yaml.safe_load(text))


def test_a_version_1_saved_spec_opens(bayes):
    """Never edit this file: it stands for what users have stored."""
    found = bayes.json("update", Path(__file__).parent / "stored" / "version_1.yaml")
    ill = 0.01 * 0.9**2 * 0.1 * 3 / 4**2
    well = 0.99 * 0.09**2 * 0.91 * 1 / 2**2
    assert (found["observations"], found["posterior"]["ill"]) == (6, close(ill / (ill + well)))


def test_saving_takes_in_the_data_file_and_overrides(bayes, tmp_path):
    (tmp_path / "sub").mkdir()
    write("sub/log.csv", "id,mass\n1,0.1\n2,1/3\n")
    text = "hypotheses: {a: {likelihood: {family: uniform, low: 0, high: 2}}}\ndata_file: log.csv\ncolumn: mass"
    saved = bayes.text("update", write("sub/s.yaml", text), "-d", "0.1", "--cuts", "0,1,2", "--format", "spec")
    assert "counts: {0.1: 2, 1/3: 1}" in saved and "data_file" not in saved
    assert values(bayes.json("update", stdin=saved)["posterior_predictive"]) == close([0.5, 0.5])
