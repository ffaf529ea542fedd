"""Simulated data follow their model, are read back as they stand, and give intervals that cover as they claim."""

from collections import Counter

import numpy as np
import pytest
from conftest import close, spec, write
from scipy import stats

import bayescli

CHANGING = {
    "outcomes": ["H", "T"],
    "hypotheses": {"A": {"likelihood": {"H": 0.2}}, "B": {"likelihood": {"H": 0.7}}},
    "transition": {"A": {"A": 0.9, "B": 0.1}, "B": {"A": 0.3, "B": 0.7}},
}
URN = {
    "parameters": {"k": {"values": [1, 3, 5]}},
    "likelihood": {"family": "urn", "counts": {"red": "k", "blue": "8 - k"}},
}
POOLED = {
    "by": "school",
    "shared": ["mu"],
    "parameters": {"mu": "normal(0, 2)", "x": "normal(mu, 1)"},
    "likelihood": "normal(x, 2)",
}
WITH_PARAMETERS = {
    "grid": {"parameters": {"x": {"grid": {"from": 0.01, "to": 9, "points": 500}}}, "likelihood": "poisson(x)"},
    "closed form": {"parameters": {"x": "gamma(2, 1)"}, "likelihood": "exponential(x)"},
    "integrated": {"parameters": {"x": "lognormal(0, 1)"}, "likelihood": "negative_binomial(2, 1 / (1 + x))"},
    "two tied": {"parameters": {"s": {"values": [1, 4]}, "x": "student_t(0, s, 4)"}, "likelihood": "normal(x, s)"},
    "rivals": {
        "likelihood": "binomial(5, x)",
        "hypotheses": {"low": {"parameters": {"x": "beta(1, 4)"}}, "high": {"parameters": {"x": "beta(6, 2)"}}},
    },
}


def covers(held, mass=0.5):
    return stats.binomtest(sum(held), len(held), mass).pvalue > 0.002


@pytest.mark.parametrize("kind", WITH_PARAMETERS)
def test_intervals_cover_as_they_claim(kind):
    model, held = bayescli.load(WITH_PARAMETERS[kind]), []
    for seed in range(60):
        drawn = bayescli.simulate(model, n=4, seed=seed)
        low, high = bayescli.update(model, data=drawn.data, steps=False, interval=0.5).parameters["x"]["interval"]
        held.append(low <= drawn.truth["parameters"]["x"] <= high)
    assert covers(held)


@pytest.mark.parametrize("shared", [["mu"], None])
def test_groups_cover_as_they_claim(shared):
    apart = {"by": "school", "parameters": {"x": "normal(0, 2)"}, "likelihood": "normal(x, 2)"}
    model, held = bayescli.load(POOLED if shared else apart), []
    for seed in range(15):
        drawn = bayescli.simulate(model, groups=4, n=3, seed=seed)
        found = bayescli.update(model, data=drawn.data, interval=0.5).groups
        for name, truth in drawn.truth["groups"].items():
            low, high = found[name]["parameters"]["x"]["interval"]
            held.append(low <= truth["parameters"]["x"] <= high)
    assert covers(held)


@pytest.mark.parametrize("model", ["example:coins", CHANGING], ids=["fixed", "changing"])
def test_a_posterior_is_right_as_often_as_it_says(model):
    model, stated, right = bayescli.load(model), [], []
    for seed in range(300):
        drawn = bayescli.simulate(model, n=5, seed=seed)
        posterior = bayescli.update(model, data=drawn.data, steps=False).posterior
        best = max(posterior, key=posterior.get)
        stated.append(posterior[best])
        right.append(best == drawn.truth.get("path", [drawn.truth["hypothesis"]])[-1])
    assert covers(right, np.mean(stated))


@pytest.mark.parametrize("kind", ["linear", "logistic", "poisson", "negative_binomial"])
def test_a_regression_covers_as_it_claims(kind):
    """The first rows stand for the prior."""
    x, held = np.linspace(-1, 1, 20), []
    first = bayescli.update(
        {"model": kind, "outcome": "y", "predictors": ["x"]}, data={"x": x, "y": [0, 1, 0, 1, 1] * 4}
    )
    for seed in range(40):
        drawn = bayescli.simulate(first, cases={"x": x}, seed=seed)
        low, high = bayescli.update(first, data=drawn.data, interval=0.5).coefficients[1]["interval"]
        held.append(low <= drawn.truth["parameters"]["x"] <= high)
    assert covers(held)


@pytest.mark.parametrize(
    "family, oracle",
    [
        ("poisson(1e7)", stats.poisson(1e7)),
        ("binomial(3, 0.2) + binomial(4, 0.2)", stats.binom(7, 0.2)),
        ("geometric(0.01)", stats.nbinom(1, 0.01)),
        ("weibull(0.5, 1e-6)", stats.weibull_min(0.5, scale=1e-6)),
        ("normal(1e6, 0.001)", stats.norm(1e6, 0.001)),
    ],
)
def test_results_follow_their_family(family, oracle):
    data = bayescli.simulate({"hypotheses": {"only": {"likelihood": family}}}, n=4000, seed=1).data
    quartiles = oracle.ppf([0.25, 0.5, 0.75])
    assert (np.array(data)[:, None] <= quartiles).mean(axis=0) == close(oracle.cdf(quartiles), 0, 0.025)


def test_an_urn_is_not_refilled(bayes):
    assert Counter(bayes.json("simulate", spec(URN), "--given", "k=3", "-d", "red", "--n", 7)["data"]) == {
        "red": 2,
        "blue": 5,
    }
    assert "holds only 8" in bayes.error("simulate", "spec.yaml", "--n", 9)


def test_the_truth_comes_from_the_present_belief(bayes):
    found = bayes.json("simulate", "example:coin_bias", "--counts", "H=90000,T=10000")
    assert found["truth"]["parameters"]["p"] == close(0.9, 0, 0.01)
    assert found == bayes.json("simulate", "example:coin_bias", "--counts", "H=90000,T=10000", "--seed", found["seed"])
    assert "improper" in bayes.error("simulate", "example:mean")


@pytest.mark.parametrize(
    "model, options, size",
    [
        ("example:dice", "", 10),
        ("example:test_chain", "--n 2 --experiment scan", 2),
        ("example:ab_test", "--n 3", 2006),
        ("example:exposure", "--at hours=5 --at hours=50 --n 2", 4),
        ("example:lifetimes", "", 10),
        ("example:monitor", "--n 30", 30),
        (POOLED, "--groups a,b", 20),
        (
            {"parameters": {"p": {"family": "dirichlet", "counts": {"a b": 1, "c,d": 1, "=e": 1}}}, "likelihood": "p"},
            "",
            10,
        ),
        (
            {
                "parameters": {"r": "gamma(2, 1)"},
                "likelihood": "exponential(r)",
                "column": "t",
                "censored": "status == 0",
            },
            "",
            10,
        ),
    ],
)
@pytest.mark.parametrize("form", ["table", "jsonl"])
def test_the_data_are_read_back(bayes, model, options, size, form):
    path = model if isinstance(model, str) else spec(model)
    drawn = bayes.run("simulate", path, *options.split(), "--seed", 3, "-f", form)
    assert drawn.err.startswith("truth: Simulated with seed 3, from ")
    found = bayes.json("update", path, "--data-file", write("data.txt", drawn.out), "--no-steps")
    assert (found["observations"], found.get("censored")) == (size, None)
