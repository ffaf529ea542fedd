"""Plans against every policy, samples against enumeration, and sweeps against algebra."""

import re
import shutil
import subprocess
from itertools import product
from math import exp, sqrt

import numpy as np
import pytest
from conftest import close, spec, write
from scipy import integrate, stats

import bayescli

RATE, NEXT_TEST = "example:rate", "example:next_test"


class Problem:
    """Three yes-or-no tests, and two actions."""

    def __init__(self, seed, states, repeatable):
        random = np.random.default_rng(seed)
        self.weights, self.yes = random.integers(1, 10, states), random.integers(0, 11, (3, states)) / 10
        self.losses, self.costs = random.integers(0, 100, (2, states)), random.integers(0, 30, 3) / 10
        self.losses[0, 0] = self.losses[1, 1] = 0
        self.repeatable = repeatable

    def spec(self):
        names = [f"h{i}" for i in range(len(self.weights))]
        rows = [{f"t{t}": {"y": float(self.yes[t, i])} for t in range(3)} for i in range(len(names))]
        losses = {f"a{a}": dict(zip(names, own.tolist(), strict=True)) for a, own in enumerate(self.losses)}
        return {
            "experiments": {f"t{t}": ["y", "n"] for t in range(3)},
            "repeatable": self.repeatable,
            "hypotheses": {k: {"weight": int(self.weights[i]), "likelihood": rows[i]} for i, k in enumerate(names)},
            "decision": {"loss": losses, "costs": {f"t{t}": float(self.costs[t]) for t in range(3)}},
        }

    def policies(self, depth, left=(0, 1, 2)):
        """Every one: what it does first, and its expected loss under each hypothesis."""
        found = [(f"a{a}", own) for a, own in enumerate(self.losses)]
        for t in left if depth else ():
            rest = self.policies(depth - 1, [each for each in left if each != t or self.repeatable])
            for (_, a), (_, b) in product(rest, repeat=2):
                found.append((f"t{t}", self.costs[t] + self.yes[t] * a + (1 - self.yes[t]) * b))
        return found

    def loss_of(self, plan):
        index = int(plan["first"][1])
        if "then" not in plan:
            return self.losses[index]
        chances = {"y": self.yes[index], "n": 1 - self.yes[index]}
        return self.costs[index] + sum(chances[k] * self.loss_of(rest) for k, rest in plan["then"].items())


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("depth, repeatable", [(1, False), (2, True), (3, False)])
def test_a_plan_is_the_best_of_all_policies(bayes, seed, depth, repeatable):
    problem = Problem(seed, 2 + seed % 2, repeatable)
    found, prior = bayes.json("decide", spec(problem.spec()), "--depth", depth), problem.weights / problem.weights.sum()
    firsts, losses = map(np.array, zip(*problem.policies(depth), strict=True))
    assert [found["plan"]["expected"], problem.loss_of(found["plan"]) @ prior] == close([min(losses @ prior)] * 2)
    for span in found["thresholds"]["plans"] if len(prior) == 2 else ():
        for p in np.linspace(span["from"], span["to"], 7):
            every = losses @ [p, 1 - p]
            assert min(every[firsts == span["first"]]) == close(min(every), within=1e-8)


def test_two_tests_that_are_worth_nothing_alone(bayes):
    rows = {"ill": (0.1, 0.8), "well": (0.9, 0.2)}
    model = {
        "experiments": {"a": ["y", "n"], "b": ["y", "n"]},
        "hypotheses": {k: {"prior": p, "likelihood": {"a": {"y": y}, "b": {"y": y}}} for k, (p, y) in rows.items()},
        "decision": {"loss": {"wait": {"ill": 1, "well": 0}, "treat": {"ill": 0, "well": 1}}},
    }
    assert bayes.json("decide", spec(model))["plan"] == {"first": "wait", "expected": close(0.1)}
    found = bayes.json("decide", "spec.yaml", "--depth", 2)
    plan = found["plan"]
    assert found["recommended"] == ["a"]
    assert (plan["first"], plan["expected"]) == ("a", close(0.1 * 0.36 + 0.9 * 0.04))
    assert plan["then"]["n"]["first"] == "wait"


def test_a_plan_about_a_continuous_parameter(bayes):
    model = {"outcomes": ["H", "T"], "parameters": {"p": "beta(1, 1)"}, "likelihood": {"H": "p"}}
    for decision in (
        {"payoff": {"h": "p", "t": "1 - p"}},
        {"depends_on": "outcome", "payoff": {"h": {"H": 1, "T": 0}, "t": {"H": 0, "T": 1}}},
    ):
        plan = bayes.json("decide", spec(model | {"decision": decision}), "--depth", 3)["plan"]
        assert plan["expected"] == close(np.mean([4 / 5, 3 / 5, 3 / 5, 4 / 5]))


def test_the_tree_in_each_format(bayes):
    asked = ("decide", NEXT_TEST, "--depth", 3, "--tree", "--explain")
    assert "│  ├─ " in bayes.text(*asked) and "h0o0o0[" in bayes.text(*asked, "--format", "markdown")
    write("a.tex", bayes.text(*asked, "--format", "latex"))
    if shutil.which("pdflatex"):
        assert subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], capture_output=True).returncode == 0


def test_a_plan_past_the_limit_is_refused(bayes):
    problem = Problem(0, 2, True).spec()
    assert "Lower the depth" in bayes.error("decide", spec(problem), "--depth", 100)


def test_a_formula_on_a_grid_is_exact(bayes):
    model = {"parameters": {"p": {"values": [0.1, 0.2, 0.6]}}, "likelihood": "bernoulli(p)"}
    found = bayes.json(
        "decide", spec(model | {"decision": {"loss": {"ship": "80 * p^2", "inspect": 5}}}), "--fractions"
    )
    assert (found["actions"], found["perfect_information"]) == ({"ship": "164/15", "inspect": "5"}, "2")


def valued(bayes, prior, likelihood, bar, size):
    model = {
        "parameters": {"x": prior},
        "likelihood": likelihood,
        "decision": {"payoff": {"go": f"x - {bar}", "stop": 0}},
    }
    return bayes.json("decide", spec(model), "--next", size)["samples"][0]["value"]


@pytest.mark.parametrize("size", [1, 7, 100, 5000, 100_000])
def test_samples_of_counts_against_enumeration(bayes, size):
    for prior, likelihood, trials in (((2, 30), "bernoulli(x)", size), ((0.5, 9), "binomial(3, x)", 3 * size)):
        k = np.arange(trials + 1)
        expected = stats.betabinom(trials, *prior).pmf(k) @ np.maximum((prior[0] + k) / (sum(prior) + trials) - 0.08, 0)
        assert valued(bayes, f"beta{prior}", likelihood, 0.08, size) == close(expected, 0.005)
    k = np.arange(40 * size + 50)
    expected = stats.nbinom(3, 2 / (2 + size)).pmf(k) @ np.maximum((3 + k) / (2 + size) - 2, 0)
    assert valued(bayes, "gamma(3, 2)", "poisson(x)", 2, size) == close(expected, 0.005)


@pytest.mark.parametrize("size", [1, 10, 100_000])
@pytest.mark.parametrize("sd, bar", [(1, 0.5), (1000, 100), (0.1, 0.1)])
def test_samples_of_measurements(bayes, size, sd, bar):
    spread = sd**2 / sqrt(sd**2 + 1 / size)
    expected = spread * stats.norm.pdf(bar / spread) - bar * stats.norm.sf(bar / spread)
    assert valued(bayes, f"normal(0, {sd})", "normal(x, 1)", bar, size) == close(expected, 0.01, 1e-15)


@pytest.mark.parametrize("size", [1, 50])
def test_a_sample_of_lifetimes(bayes, size):
    share = stats.beta(3, size)
    expected = integrate.quad(lambda u: share.pdf(u) * ((3 + size) * u / 2 - 1.8), 3.6 / (3 + size), 1)[0]
    assert valued(bayes, "gamma(3, 2)", "exponential(x)", 1.8, size) == close(expected, 0.005)


@pytest.mark.parametrize("size", [5, 300])
def test_a_sample_of_two_arms(bayes, size):
    k = np.arange(size + 1)
    chances = np.outer(stats.betabinom(size, 5, 45).pmf(k), stats.betabinom(size, 6, 44).pmf(k))
    expected = (chances * np.maximum((5 + k[:, None] - 6 - k) / (50 + size), 0)).sum()
    by_group = ("decide", RATE, "--by", "g", "-d", "a=4/48,b=5/48", "--next", size)
    model = {
        "parameters": {"p": "beta(5, 45)", "q": "beta(6, 44)"},
        "experiments": {"a": [], "b": []},
        "likelihood": {"a": "bernoulli(p)", "b": "bernoulli(q)"},
        "decision": {"payoff": {"a": "p", "b": "q"}, "costs": {"a": 0.001}},
    }
    for asked in ((*by_group, "--highest", "p"), (*by_group, "--lowest", "p"), ("decide", spec(model), "--next", size)):
        [sample] = bayes.json(*asked)["samples"]
        assert sample["value"] == close(expected, 0.005)
    assert sample["net"] == close(sample["value"] - size / 1000)


def test_a_sample_under_named_hypotheses(bayes):
    model = {"outcomes": ["H", "T"], "hypotheses": {"a": {"likelihood": {"H": 0.5}}, "b": {"likelihood": {"H": 0.55}}}}
    model["decision"] = {"loss": {"a": {"a": 0, "b": 1}, "b": {"a": 1, "b": 0}}}
    for sample in bayes.json("decide", spec(model), "--next", "10,400,20000")["samples"]:
        each = stats.binom(sample["results"], [0.5, 0.55]).pmf(np.arange(sample["results"] + 1)[:, None])
        assert sample["value"] == close(0.5 - each.min(axis=1).sum() / 2, 0.005)


def test_each_group_has_its_own_decision(bayes):
    model = {
        "parameters": {"p": "beta(1, 1)"},
        "likelihood": "bernoulli(p)",
        "decision": {"loss": {"ship": "80 * p", "hold": 5}},
    }
    found = bayes.json("decide", spec(model), "--by", "lot", "-d", "a=1/98,b=9/98")["groups"]
    assert {k: (own["best"], own["actions"]["ship"]) for k, own in found.items()} == {
        "a": ("ship", close(1.6)),
        "b": ("hold", close(8)),
    }
    assert "--highest" in bayes.error("decide", RATE, "--by", "lot", "-d", "a=1/98,b=9/98")


def test_a_trial_with_one_arm(bayes):
    """Lee and Liu (2008), A predictive probability design for phase II cancer clinical trials, table 1."""
    query = "P(p > 0.6) > 0.9"
    found = bayes.json("predict", RATE, "--set", "p=beta(0.6, 0.4)", "-d", "16/23", "--next", 17, "--query", query)
    assert found["queries"][query] == close(0.5656, within=5e-5)
    assert found["needed"][query] == {"outcome": "1", "counts": [[12, 17]]}
    asked = ("predict", RATE, "--set", "p=beta(0.6, 0.4)", "-d", "16/23", "--next", 17, "--query", query, "--explain")
    assert f"{stats.betabinom(17, 16.6, 7.4).pmf(12):.4f}" in bayes.text(*asked)


@pytest.mark.parametrize("model", [{"by": "g"}, {}])
@pytest.mark.parametrize(
    ("claim", "chance_given_a"),
    [
        ("a > b", lambda x, b: b.cdf(x)),
        ("b / a > 0.8", lambda x, b: b.sf(0.8 * x)),
        ("2 * a - b < 0.9", lambda x, b: b.sf(2 * x - 0.9)),
        ("abs(a - b) < 0.25", lambda x, b: b.cdf(x + 0.25) - b.cdf(x - 0.25)),
    ],
)
def test_a_trial_with_two_arms(model, claim, chance_given_a):
    arms = {"parameters": dict.fromkeys("ab", "beta(1, 1)"), "experiments": {"a": [], "b": []}}
    arms["likelihood"] = {name: f"bernoulli({name})" for name in "ab"}
    query, expected = "P({}) > 0.7".format(re.sub(r"\b([ab])\b", r"p[\1]", claim) if model else claim), 0
    found = bayescli.predict(RATE if model else arms, data="a=3/5,b=2/5", next={"a": 4, "b": 7}, query=query, **model)
    x = (np.arange(20_000) + 0.5) / 20_000
    for i, j in product(range(5), range(8)):
        if np.mean(stats.beta.pdf(x, 4 + i, 7 - i) * chance_given_a(x, stats.beta(3 + j, 11 - j))) > 0.7:
            expected += stats.betabinom(4, 4, 3).pmf(i) * stats.betabinom(7, 3, 4).pmf(j)
    assert 0.05 < expected < 0.95
    assert found.queries[query] == close(expected)


def test_a_sweep_reads_its_data_once(bayes):
    found = bayes.json("update", "example:coins", "--data-file", "-", "--vary", "A=0..1", stdin="H\nH\n")["vary"]
    priors = np.linspace(0, 1, 21)
    assert [each["posterior"]["A"] for each in found["points"]] == close(list(priors / (priors + (1 - priors) * 2.34)))


def test_a_sweep_keeps_what_was_set(bayes):
    model = {"parameters": {"a": 1, "b": 1, "p": "beta(a, b)"}, "likelihood": "bernoulli(p)"}
    found = bayes.json("predict", spec(model), "-d", "1/2", "--set", "b=3", "--vary", "a=1..21")["vary"]["points"]
    assert [each["predictions"][0]["mean"] for each in found] == close([(a + 1) / (a + 5) for a in range(1, 22)])


def test_switching_points_are_solved_for(bayes):
    model = {"parameters": {"k": 1, "p": "beta(1, 3)"}, "likelihood": "bernoulli(p)"}
    model["decision"] = {"loss": {"a": "exp(k) * p", "b": 1}}
    spans = bayes.json("decide", spec(model), "--vary", "k=0..3")["vary"]["actions"]
    assert [each["best"] for each in spans] == ["a", "b"] and exp(spans[0]["to"]) == close(4, 1e-8)
    swept, exact = (bayes.json("decide", NEXT_TEST, *more) for more in (["--vary", "ill=0..1"], []))
    for own, known in zip(swept["vary"]["plans"], exact["thresholds"]["plans"], strict=True):
        assert (own["first"], own["to"]) == (known["first"], close(known["to"], 1e-8))


@pytest.mark.parametrize("verb", ["update", "predict", "decide"])
@pytest.mark.parametrize("form", ["table", "csv", "markdown", "latex"])
def test_a_sweep_in_each_format(bayes, verb, form):
    assert "0.95" in bayes.text(verb, NEXT_TEST, "--vary", "ill=0..1", "--format", form)


def test_a_sweep_through_impossible_data(bayes):
    model = {
        "outcomes": ["H", "T"],
        "parameters": {"q": 0.5},
        "hypotheses": {"a": {"likelihood": {"H": "q"}}, "b": {"likelihood": {"H": 0}}},
    }
    found = bayes.json("update", spec(model), "-d", "H", "--vary", "q=0..1")
    assert found["vary"]["points"][0] == {"value": 0} and "impossible" in found["notes"][0]
    assert "where q is 1.1" in bayes.error("update", "spec.yaml", "--vary", "q=0..2")


def test_a_sample_does_not_repeat_a_spent_test(bayes):
    assert "repeatable" in bayes.error("decide", NEXT_TEST, "-d", "blood=high", "--next", 1, "--experiment", "blood")


def test_a_formula_of_each_group(bayes):
    asked, a, b = ("decide", RATE, "--by", "g", "-d", "a=1/3,b=2/3"), stats.beta(2, 3), stats.beta(3, 2)
    regret = integrate.quad(lambda x: b.cdf(x) * a.sf(x), 0, 1)[0]
    found = bayes.json(*asked, "--highest", "10 * (1 - p)")
    assert (found["actions"], found["perfect_information"]) == (close({"a": 6, "b": 4}), close(10 * regret, 1e-6))
    found = bayes.json(*asked, "--lowest", "p^2")
    assert (found["actions"], found["perfect_information"]) == (close({"a": 0.2, "b": 0.4}, 1e-6), None)


def test_one_more_result_of_any_family(bayes):
    model = {"parameters": {"mu": "flat", "s": {"from": 0, "weight": "1/s"}}, "likelihood": "normal(mu, s)"}
    data, model["decision"] = np.array([1, 2, 3, 2.5]), {"payoff": {"go": "mu - 2", "stop": 0}}
    mean = stats.t(3, data.mean(), data.std(ddof=1) * sqrt(1.25) / 5)
    found = bayes.json("decide", spec(model), "-d", "1,2,3,2.5")["experiments"]["next"]["value"]
    assert found == close(mean.expect(lambda x: 2 - x, ub=2), 0.01)


def test_samples_from_an_urn(bayes):
    urns = {k: {"likelihood": {"family": "urn", "counts": {"r": r, "b": 100 - r}}} for k, r in (("a", 45), ("b", 55))}
    spec(
        {
            "outcomes": ["r", "b"],
            "hypotheses": urns,
            "decision": {"loss": {"a": {"a": 0, "b": 1}, "b": {"a": 1, "b": 0}}},
        }
    )
    each = stats.hypergeom(100, np.array([45, 55]), 70).pmf(np.arange(71)[:, None])
    assert bayes.json("decide", "spec.yaml", "--next", 70)["samples"][0]["value"] == close(
        0.5 - each.min(axis=1).sum() / 2
    )
    assert "smaller sample" in bayes.error("decide", "spec.yaml", "--next", 101)


def test_a_settled_test_is_worth_no_more_results(bayes):
    command = "decide example:rate --by page --highest p -d old=41/1000,new=580/1000 --next 2000"
    found = bayes.json(*command.split())
    assert 0 <= found["samples"][0]["value"] <= found["perfect_information"]
    assert "No such sample would change the choice" in bayes.text(*command.split())
