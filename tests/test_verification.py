"""Forecast files as they are published, the parts of a Brier score, and data that no hypothesis explains."""

import numpy as np
import pytest
from conftest import close, spec, values, write
from scipy import optimize, stats

import bayescli


def parts(p, happened):
    """By scipy's isotonic regression."""
    _, which, sizes = np.unique(p, return_inverse=True, return_counts=True)
    fitted = optimize.isotonic_regression(np.bincount(which, happened) / sizes, weights=sizes).x[which]
    brier, recalibrated, uncertainty = (np.mean((each - happened) ** 2) for each in (p, fitted, happened.mean()))
    return [brier, brier - recalibrated, uncertainty - recalibrated, uncertainty]


SHAPES = {
    "spread": lambda truth: truth**2,
    "tenths": lambda truth: truth.round(1),
    "timid": lambda truth: 0.5 + truth / 1e6,
    "overconfident": lambda truth: truth**40,
    "backwards": lambda truth: 1 - truth,
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("size, within", [(500, 1e-12), (300_000, 1e-4)])
def test_the_decomposition(monkeypatch, shape, size, within):
    monkeypatch.setattr("bayescli.engine.calibration._MOST_HELD", 0)
    random = np.random.default_rng(1)
    truth = random.random(size)
    p, happened = SHAPES[shape](truth), 1 * (random.random(size) < truth)
    found = bayescli.score(forecasts={"p": p, "saw": happened}, column="saw", outcomes={1: "p"}).models[0]
    assert found["model"] == "p"
    assert values(found["decomposition"]["1"]) == close(parts(p, happened), 0, within)


GAMES = """league,result,aH,aD,aA,bH,bD,bA
north,H,2,4,4,1.8,3.6,3.6
South,A,1.5,4,6,,,
south,D,3,3,2.5,2.5,3,3
north,,2,3,4,2,3,4
north,A,5,4,1.6,6,4,1.5
"""
ODDS = ("--column", "result", "--from-odds", "--outcomes", "H=aH,D=aD,A=aA")


def test_bookmakers_are_compared_on_the_games_that_all_priced(bayes):
    path = write("games.csv", GAMES)
    found = bayes.json("score", "--forecasts", path, *ODDS, "--outcomes", "A=bA,D=bD,H=bH", "--by", "league")
    given = {
        "a": np.array([1 / 2, (1 / 3) / (2 / 3 + 0.4), 0.625 / 1.075]),
        "b": np.array([1 / 2, (1 / 3) / (2 / 3 + 0.4), (2 / 3) / (13 / 12)]),
    }
    assert {each["model"]: each["log_score"] for each in found["models"]} == close(
        {k: -np.log(p).mean() for k, p in given.items()}
    )
    assert [each["n"] for each in found["groups"]["north"]["models"]] == [2, 2]
    assert found["groups"]["north"]["models"][1]["log_score"] == close(-np.log(given["b"][[0, 2]]).mean())
    assert "skipped 2 rows" in found["notes"][0]
    assert len(bayes.json("score", "--forecasts", path, *ODDS, "--by", "league")["groups"]) == 2


@pytest.mark.parametrize(
    "options, words",
    [
        (("--outcomes", "H=aH,D=aD,A=aA"), "--from-odds"),
        (("--outcomes", "H=aH", "--from-odds"), "all the outcomes"),
        (("--outcomes", "H=aH,H=bH"), "give --outcomes for each"),
        (("--outcomes", "H=aD,D=bD,A=aA,x=bA", "--from-odds"), "games.csv:3"),
    ],
)
def test_bad_odds(bayes, options, words):
    assert words in bayes.error("score", "--forecasts", write("games.csv", GAMES), "--column", "result", *options)


def test_one_outcome_against_all_else(bayes):
    options = (
        "score",
        "--forecasts",
        write("f.csv", "p,sky,n\n0.8,Rain,3\n0.4,sun,1\n0.1,fog,0\n0.3,fog,2\n"),
        "--column",
        "sky",
    )
    [found] = bayes.json(*options, "--outcomes", "rain=p")["models"]
    assert found["decomposition"]["rain"]["brier"] == close(np.mean(np.square([0.2, 0.4, 0.1, 0.3])))
    [found] = bayes.json(*options, "--outcomes", "rain=p", "--count-column", "n")["models"]
    assert (found["n"], found["log_score"]) == (6, close(-np.log([0.8] * 3 + [0.6, 0.7, 0.7]).mean()))
    assert "It has Rain, sun and fog" in bayes.error(*options, "--outcomes", "wet=p")
    assert "--outcomes 1=p" in bayes.error(*options)
    write("f.csv", "p,sky\n0.8,1\n0.4,pending\n")
    assert "f.csv:3" in bayes.error(*options, "--outcomes", "1=p")


def test_each_group_is_scored_by_its_own_belief(bayes):
    found = bayes.json("score", "example:rate", "--by", "arm", "-d", "a=1,b=0,a=1,b=1")
    assert found["groups"]["a"]["models"][0]["log_score"] == close(-np.log([1 / 2, 2 / 3]).mean())
    assert found["models"][0]["log_score"] == close(-np.log([1 / 2, 2 / 3, 1 / 2, 1 / 3]).mean())


def test_held_out_rows_by_group(bayes):
    write("rows.csv", "y,site\n0,a\n0,a\n1,a\n1,b\n")
    path = spec({"model": "ordinal", "outcome": "y", "predictors": [], "levels": [0, 1], "data_file": "rows.csv"})
    assert bayes.json("score", path, "--loo", "--by", "site")["groups"]["b"]["models"][0]["log_score"] == close(
        -np.log(2 / 5)
    )
    new = write("new.csv", "y,site\n1,c\n")
    assert bayes.json("score", path, "--test", new, "--by", "site")["groups"]["c"]["models"][0]["log_score"] == close(
        np.log(2)
    )
    assert "list the column under predictors" in bayes.error("update", path, "--by", "site")


def test_the_verdict_says_whether_the_cases_settle_it(bayes):
    def verdict(cases):
        path = write("f.csv", "good,bad,y\n" + "0.7,0.5,1\n0.7,0.5,1\n0.3,0.5,0\n0.7,0.5,0\n" * (cases // 4))
        return " ".join(
            bayes.text("score", "--forecasts", path, "--column", "y", "--outcomes=1=bad", "--outcomes=1=good").split()
        )

    assert "Verdict: 8 cases cannot settle it. good has the best" in verdict(8)
    assert "Verdict: good is better." in verdict(400)


@pytest.mark.parametrize("heads", [200, 421, 424, 520, 750, 1000])
def test_misfit_is_the_g_test_of_the_best_hypothesis(bayes, heads):
    tails = [
        stats.power_divergence([heads, 1000 - heads], [1000 * p, 1000 * (1 - p)], lambda_=0).pvalue
        for p in (0.5, 0.6, 0.9)
    ]
    options = ("example:coins", "--counts", f"H={heads},T={1000 - heads}")
    misfit = bool(max(tails) < 1e-6)
    assert bayes.json("update", *options)["misfit"] is misfit
    assert ("None of the hypotheses explains" in bayes.text("update", *options)) is misfit
    assert bool(bayes.json("predict", *options)["notes"]) is misfit
    flips = write("flips.txt", "H\n" * heads + "T\n" * (1000 - heads))
    assert (
        "no hypothesis explains" in bayes.run("update", "example:coins", "--data-file", flips, "-f", "jsonl").err
    ) is misfit


def test_misfit_of_counts_and_of_many_rare_outcomes(bayes):
    assert bayes.json("update", "example:dice", "--counts", "1=100,2=100,12=1")["misfit"]
    path = spec({"parameters": {"n": {"values": [5000, 6000]}}, "likelihood": "discrete_uniform(1, n)"})
    rolls = write("rolls.txt", "\n".join(map(str, np.random.default_rng(1).integers(1, 6001, 9000))))
    assert not bayes.json("update", path, "--data-file", rolls)["misfit"]


def test_misfit_of_a_few_counts_far_in_a_tail(bayes):
    path = spec({"hypotheses": {"a": {"likelihood": "binomial(100, 0.5)"}, "b": {"likelihood": "binomial(100, 0.9)"}}})
    assert [bayes.json("update", path, "-d", data)["misfit"] for data in ("20,22,19", "5", "38,60,45")] == [
        True,
        True,
        False,
    ]


def test_what_counts_as_all_else(bayes):
    def run(text, outcomes):
        return bayes.run(
            "score", "--forecasts", write("f.csv", text), "--column", "y", "--outcomes", outcomes, "--json"
        )

    assert "f.csv:3: 'ja' may or may not be 'yes'" in run("p,y\n0.9,yes\n0.8,ja\n", "yes=p").err
    assert run("p,y\n0.9,Y\n0.8,N\n", "yes=p") == run("p,y\n0.9,yes\n0.8,no\n", "yes=p")
    assert "0 and 0.5 all count as not 1" in run("p,y\n0.9,1\n0.8,0\n0.1,0.5\n", "1=p").err
    assert run("p,y\n0.9,True\n0.8,False\n", "1=p") == run("p,y\n0.9,1\n0.8,0\n", "1=p")
    assert "--count-column 'n'" in run("p,y,n\n0.1,0,90\n0.1,1,10\n0.9,0,10\n0.9,1,90\n", "1=p").err


def test_genotypes_are_not_scored_as_one_group(bayes):
    forecasts = write("f.csv", "p,y,g\n0.9,1,AA\n0.8,0,Aa\n0.1,0,aa\n")
    error = bayes.error("score", "--forecasts", forecasts, "--column", "y", "--outcomes", "1=p", "--by", "g")
    assert "'Aa' and 'AA' differ only in case" in error
