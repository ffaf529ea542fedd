"""Observations that are more than an outcome: exposures, ranges, cases, times, and draws that are not put back."""

from itertools import product
from math import comb, log

import numpy as np
import pytest
from conftest import close, spec, values, write
from scipy import integrate, stats

LIFETIMES = "example:lifetimes"
# Russell and Norvig, Artificial Intelligence: A Modern Approach, the umbrella world.
UMBRELLA = {
    "outcomes": ["U", "D"],
    "hypotheses": {"rain": {"likelihood": {"U": 0.9}}, "dry": {"likelihood": {"U": 0.2}}},
    "transition": {"rain": {"rain": 0.7, "dry": 0.3}, "dry": {"rain": 0.3, "dry": 0.7}},
}
WARD = {
    "experiments": {"exam": ["pos", "neg"], "scan": ["pos", "neg"]},
    "hypotheses": {
        "ill": {"prior": 0.1, "likelihood": {"exam": {"pos": 0.7}, "scan": {"pos": 0.9}}},
        "well": {"prior": 0.9, "likelihood": {"exam": {"pos": 0.1}, "scan": {"pos": 0.05}}},
    },
    "decision": {"loss": {"treat": {"ill": 0, "well": 1}, "wait": {"ill": 4, "well": 0}}},
}


def filtered(results):
    """The probability of rain at the last time, and the log evidence. A dash is a missed result."""
    belief, evidence, chances = np.array([0.5, 0.5]), 0, {"U": [0.9, 0.2], "D": [0.1, 0.8], "-": [1, 1]}
    for result in results:
        belief = belief @ [[0.7, 0.3], [0.3, 0.7]] * chances[result]
        evidence, belief = evidence + log(belief.sum()), belief / belief.sum()
    return belief[0], evidence


def test_exposures_typed_in_a_file_and_saved(bayes):
    write("a.csv", "Hours,failures\n94,5\n16,1\n")
    typed = ("example:exposure", "-d", "5@hours=94,1@hours=16")
    write("saved.yaml", bayes.text("update", *typed, "--format", "spec"))
    for given in (typed, ("example:exposure", "--data-file", "a.csv", "--column", "failures"), ("saved.yaml",)):
        found = bayes.json("update", *given, "--at", "hours=50")
        assert found["parameters"]["rate"]["mean"] == close(7 / 120)
        assert found["posterior_predictive"]["2"] == close(stats.nbinom(7, 120 / 170).pmf(2))
    assert "hours" in bayes.error("update", "example:exposure", "-d", "5")


def test_trials_that_vary(bayes):
    model = spec({"parameters": {"p": "beta(1, 1)"}, "predictors": ["n"], "likelihood": "binomial(n, p)"})
    found = bayes.json("update", model, "-d", "3/10,1/2")
    assert found["parameters"]["p"]["mean"] == close(5 / 14)
    assert found["log_evidence"] == close(log(comb(10, 3) * 2 / (13 * comb(12, 4))))


def test_lifetimes_that_have_not_ended(bayes):
    write("a.csv", "hours,running\n450,no\n1150,No\n1560,YES\n")
    write("b.csv", "hours,running\n450,0\n1150,0\n>1560,0\n")
    for given in (["-d", "450,1150,>1560"], *(["--data-file", k, "--column", "hours"] for k in ("a.csv", "b.csv"))):
        found = bayes.json("update", LIFETIMES, *given)
        assert (found["parameters"]["rate"]["mean"], found["censored"]) == (close(3 / 4160), 1)


def test_censoring_that_is_coded_1_and_2_is_not_all_yes(bayes):
    write("a.csv", "hours,running\n450,1\n1150,2\n")
    assert "a.csv:3: censored is 2" in bayes.error("update", LIFETIMES, "--data-file", "a.csv", "--column", "hours")


@pytest.mark.parametrize(
    "datum, counts", [(">3", range(4, 200)), (">=3", range(3, 200)), ("<3", range(3)), ("2..4", range(2, 5))]
)
def test_a_range_of_counts(bayes, datum, counts):
    found = bayes.json("update", spec({"parameters": {"r": "gamma(2, 1)"}, "likelihood": "poisson(r)"}), "-d", datum)
    chances = stats.nbinom(2, 0.5).pmf(counts)
    assert found["log_evidence"] == close(log(chances.sum()), 1e-6)
    assert found["parameters"]["r"]["mean"] == close(np.average((2 + np.array(counts)) / 2, weights=chances), 1e-6)


def test_a_range_far_in_a_tail(bayes):
    model = spec({"parameters": {"m": "normal(0, 1)"}, "likelihood": "normal(m, 1)"})
    found = bayes.json("update", model, "-d", ">60")
    assert found["log_evidence"] == close(stats.norm(0, 2**0.5).logsf(60), 1e-8)
    mean = integrate.quad(lambda x: x * np.exp(-(x**2 - 3600) / 4 - 900 - found["log_evidence"]), 60, 62)[0]
    assert found["parameters"]["m"]["mean"] == close(mean / (4 * np.pi) ** 0.5 / 2, 1e-5)


def test_each_row_is_a_case(bayes):
    write("a.csv", "name,Scan,exam\n=1+1,pos,pos\nb,,pos\nc,,\nd,neg,pos\n")
    cases = bayes.json("decide", spec(WARD), "--cases", "a.csv")["cases"]
    odds = np.array([7 * 18, 7, 1, 7 * 0.1 / 0.95]) / 9
    assert [each["posterior"]["ill"] for each in cases] == close(list(odds / (1 + odds)))
    lines = bayes.text("decide", "spec.yaml", "--cases", "a.csv", "--format", "csv").splitlines()
    assert lines[0] == "name,Scan,exam,ill,well,best" and not lines[1].startswith("=")
    assert [line.split(",")[-1] for line in lines[1:]] == ["treat", "treat", "wait", "wait"]
    assert "--cases" in bayes.error("decide", "spec.yaml", "--data-file", "a.csv")


def test_a_no_for_evidence_is_said_to_change_nothing(bayes):
    model = spec({"hypotheses": ["flu", "cold"], "evidence": {"fever": {"flu": 0.9, "cold": 0.1}}})
    found = bayes.json("update", model, "--cases", write("a.csv", "id,fever\n1,yes\n2,no\n"))
    assert [each["posterior"]["flu"] for each in found["cases"]] == close([0.9, 0.5])
    assert "changes nothing" in " ".join(found["notes"])


def test_the_umbrella_world(bayes):
    found = bayes.json("update", spec(UMBRELLA), "-d", "UU")
    assert [step["posterior"]["rain"] for step in found["steps"]] == close([0.818, 0.883], within=5e-4)


@pytest.mark.parametrize("size", [5, 61, 3000])
def test_a_long_series_with_missed_results(bayes, size):
    results = "U" + "".join(np.random.default_rng(size).choice(list("UD-"), size))
    write("a.csv", "x\n" + "".join(f"{each}\n".replace("-", "NA") for each in results))
    typed = ",".join(results).replace("-", "NA")
    for given in (["--data-file", "a.csv", "--column", "x"], ["-d", typed, "--no-steps"]):
        found = bayes.json("update", spec(UMBRELLA), *given)
        assert [found["posterior"]["rain"], found["log_evidence"]] == close(list(filtered(results)))
        assert found["observations"] == len(results.replace("-", ""))
    [scored] = bayes.json("score", "spec.yaml", "--data-file", "a.csv", "--column", "x")["models"]
    assert scored["n"] == found["observations"]


def test_an_empty_row_may_or_may_not_be_a_time(bayes):
    write("a.csv", 'x\nU\n""\nU\n')
    assert "a.csv:3: this row is empty" in bayes.error(
        "update", spec(UMBRELLA), "--data-file", "a.csv", "--column", "x"
    )
    assert "NA" in bayes.error("update", "spec.yaml", "-d", "U,,U")
    write("a.csv", "x\nU\n# a remark\nU\n\n\n")
    found = bayes.json("update", "spec.yaml", "--data-file", "a.csv", "--column", "x")
    assert found["posterior"]["rain"] == close(filtered("UU")[0])


def test_a_changing_belief_resumes(bayes):
    write("saved.yaml", bayes.text("update", spec(UMBRELLA), "-d", "UUD", "--format", "spec"))
    found = bayes.json("update", "saved.yaml", "-d", "UD")
    assert [found["posterior"]["rain"], found["log_evidence"]] == close(list(filtered("UUDUD")), 1e-13)
    assert "saved state" in bayes.error("update", "saved.yaml", "--set", "rain=0.9")
    assert "order" in bayes.error("update", "spec.yaml", "--counts", "U=3")


def test_counting_ahead_follows_the_changes(bayes):
    found = bayes.prediction(spec(UMBRELLA), "-d", "U", "--next", 3, "--of", "U")["count"]["probabilities"]
    expected = np.zeros(4)
    for future in map("".join, product("UD", repeat=3)):
        expected[future.count("U")] += np.exp(filtered("U" + future)[1] - filtered("U")[1])
    assert found == close(list(expected))


@pytest.mark.parametrize("steps", ["--steps", "--no-steps"])
def test_drift_is_not_evidence(bayes, steps):
    alike = {"rain": {"prior": 0.01, "likelihood": {"U": 0.5}}, "dry": {"prior": 0.99, "likelihood": {"U": 0.5}}}
    found = bayes.json("update", spec(UMBRELLA | {"hypotheses": alike}), "-d", "UUU", "--odds", "rain", steps)
    assert [each["odds"]["bayes_factor"] for each in found["steps"]] == close([1] * len(found["steps"]))


def test_a_decision_and_its_experiments_are_about_one_time(bayes):
    decision = {"loss": {"take": {"rain": 0, "dry": 1}, "leave": {"rain": 1, "dry": 0}}}
    found = bayes.json("decide", spec(UMBRELLA | {"decision": decision}), "-d", "U")
    rain = 0.3 + 0.4 * filtered("U")[0]
    assert found["perfect_information"] == close(1 - rain)
    assert values(found["experiments"])[0]["value"] == close((1 - rain) - (0.2 * (1 - rain) + 0.1 * rain))


def test_a_finite_lot(bayes):
    urn = {"family": "urn", "counts": {"bad": "k", "good": "10 - k"}}
    model = spec({"parameters": {"k": {"values": list(range(11))}}, "outcomes": ["bad", "good"], "likelihood": urn})
    found, k = bayes.json("update", model, "-d", "bad,good,good"), np.arange(11)
    posterior = stats.hypergeom(10, k, 3).pmf(1) / stats.hypergeom(10, k, 3).pmf(1).sum()
    assert found["parameters"]["k"]["mean"] == close(posterior @ k)
    assert found["posterior_predictive"]["bad"] == close(2 / 5)
    ahead = bayes.prediction(model, "-d", "bad,good,good", "--next", 7, "--of", "bad")["count"]["probabilities"]
    assert ahead == close(list(posterior[1:9]))


def test_a_range_of_measurements_has_a_probability(bayes):
    """After 450, the rate is gamma(2, 1450), so that a life passes 1560 with probability (1450 / 3010) squared."""
    command = "update", "example:lifetimes", "-d", "450,>1560"
    for steps in bayes.json(*command)["steps"], bayes.lines(*command):
        assert [step["scale"] for step in steps] == ["density", "probability"]
        assert steps[1]["total"] == close((1450 / 3010) ** 2)
