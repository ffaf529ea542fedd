"""Grids, closed forms, intervals, queries and cuts."""

from math import exp, log

import numpy as np
import pytest
from conftest import close, spec, values, write
from scipy import integrate, optimize, special, stats

BETA = {"family": "beta", "a": 3, "b": 4}
GAMMA = {"family": "gamma", "shape": 3, "rate": 2}


def one(prior, likelihood, grid=None, **more):
    parameter = ({"prior": prior} if prior else {}) | (
        {"grid": dict(zip(("from", "to", "points"), grid, strict=True))} if grid else {}
    )
    outcomes = {} if "family" in likelihood else {"outcomes": ["H", "T"]}
    return spec({"parameters": {"x": parameter}, "likelihood": likelihood} | outcomes | more)


def test_five_dice(bayes):
    """Orloff and Bloom, MIT 18.05, Spring 2014, classes 11 and 12."""
    step = bayes.json("update", "example:dice", "-d", 5, "--fractions")["steps"][0]
    assert values(step["numerator"]) == ["0", "1/30", "1/40", "1/60", "1/100"]
    assert bayes.prediction("example:dice", "--sequence", "7,11", "--fractions")["sequence"]["probability"] == "17/9000"
    assert "'21'" in bayes.error("update", "example:dice", "-d", 21, status=3)
    assert "whole" in bayes.error("update", "example:dice", "-d", 2.5)


def test_euro_coin_and_serial_numbers(bayes):
    """Downey, Think Bayes 2, chapters 4, 5 and 10; the HDI from Albert's LearnBayes vignette."""
    found = bayes.json("update", one(None, {"H": "x"}, (0, 1, 101)), "--counts", "H=140,T=110", "--odds", "x=0.5")
    assert found["parameters"]["x"]["interval"] == [0.51, 0.61]
    assert found["odds"]["bayes_factor"] == close(2.142596851801358)
    found = bayes.json("update", "spec.yaml", "--counts", "H=20,T=12", "--hdi")["parameters"]["x"]
    assert (found["intervals"], found["interval_mass"]) == ([[0.49, 0.75]], close(0.9001245, 1e-7))
    one({"family": "power_law", "exponent": 1}, {"family": "discrete_uniform", "low": 1, "high": "x"}, (1, 2000, 2000))
    found = bayes.json("update", "spec.yaml", "-d", "30,60,90", "--query", "x<=100")
    assert (found["parameters"]["x"]["median"], found["parameters"]["x"]["interval"]) == (113, [91, 243])
    assert found["queries"]["x<=100"] == close(0.2937469222495771)
    n = np.arange(90, 2001.0)
    assert found["posterior_predictive"]["150"] == close((n**-5)[n >= 150].sum() / (n**-4).sum())


@pytest.mark.parametrize(
    ("prior", "likelihood", "span", "data", "more"),
    [
        (BETA, {"H": "x"}, (0, 1), ["H", "T", "H"], {}),
        (BETA, {"family": "binomial", "trials": 6, "p": "x"}, (0, 1), [2, 5, 0], {}),
        (BETA, {"family": "geometric", "p": "x"}, (0, 1), [2, 0, 1], {"cuts": [0, 1, 3, "inf"]}),
        (GAMMA, {"family": "poisson", "rate": "x"}, (0, 20), [2, 5, 0], {}),
        (GAMMA, {"family": "exponential", "rate": "x"}, (0, 20), [0.5, 1.25, 2], {"cuts": [0, 1, 3]}),
        (
            {"family": "normal", "mean": 5, "sd": 3},
            {"family": "normal", "mean": "x", "sd": 2},
            (-20, 30),
            [6, 4.5, 7],
            {"levels": [0, 5, 10]},
        ),
    ],
)
@pytest.mark.parametrize("repeats", [1, 50])
def test_closed_forms_against_a_fine_grid(bayes, prior, likelihood, span, data, more, repeats):
    given = ("--data-file", write("a.txt", "".join(f"{x}\n" for x in data * repeats)))

    def answers(grid):
        name = one(prior, likelihood, grid, **more)
        update = bayes.json(
            "update", name, *given, "--query", "x>0.4", "--top" if grid else "--interval", 1 if grid else 0.9
        )
        first = next(iter(update["posterior_predictive"]))
        predicted = bayes.prediction(name, *given, "--next", 3, "--of", first)
        summary = update["parameters"]["x"]
        sharp = [update["log_evidence"], summary["mean"], summary["sd"], *values(predicted["probabilities"])[:4]]
        sharp += [*predicted["count"]["probabilities"], *(predicted.get(key, 0) for key in ("mean", "sd"))]
        sharp += [
            *predicted.get("interval", []),
            bayes.json("decide", name, *given)["experiments"]["next"]["information_bits"],
        ]
        return sharp, [*summary["interval"], summary["median"], summary["mode"], update["queries"]["x>0.4"]]

    (sharp, stepped), (grid_sharp, grid_stepped) = answers(None), answers((*span, 30_001))
    assert sharp == close(grid_sharp, 2e-5)
    assert stepped == close(grid_stepped, within=2e-3)


@pytest.mark.parametrize("name", ["poisson_rate", "ship_or_inspect", "dice", "coin_bias", "ab_test"])
def test_a_stream_agrees_with_the_steps(bayes, name):
    data = {"ship_or_inspect": "good,faulty", "coin_bias": "HTH", "ab_test": "new=buy,old=leave"}.get(name, "3,5,1")
    steps = bayes.json("update", f"example:{name}", "-d", data)["steps"]
    for line, step in zip(bayes.lines("update", f"example:{name}", "-d", data), steps, strict=True):
        ours, theirs = (each["posterior_predictive"] for each in (line, step))
        assert (line["n"], line["total"]) == (step["n"], close(step["total"]))
        assert ours.get("new", ours) == close(theirs.get("new", theirs))
        assert line.get("parameters") == step.get("parameters")


def test_a_stream_says_when_a_total_is_not_a_probability(bayes):
    spec("hypotheses: {a: {likelihood: {family: normal, mean: 0, sd: 0.2}}}\nevidence: {seen: {a: 3}}")
    assert [line["scale"] for line in bayes.lines("update", "spec.yaml", "-d", "0,seen")] == ["density", "relative"]


def test_dirichlet(bayes):
    """Downey, Think Bayes 2, chapter 18."""
    spec("parameters: {s: {prior: {family: dirichlet, counts: {lion: 1, tiger: 1, bear: 1}}}}\nlikelihood: s")
    found = bayes.json("update", "spec.yaml", "--counts", "lion=3,tiger=2,bear=1", "--query", "lion>bear")
    assert values(found["posterior_predictive"]) == close([4 / 9, 3 / 9, 2 / 9])
    assert found["parameters"]["s"]["interval"]["bear"] == close(list(stats.beta(2, 7).interval(0.9)))
    assert found["queries"]["lion>bear"] == close(stats.beta(4, 2).sf(0.5))
    count = bayes.prediction("spec.yaml", "--counts", "lion=300,bear=1", "--next", 500, "--of", "bear")["count"]
    assert count["probabilities"] == close(stats.betabinom(500, 2, 302).pmf(range(501)).tolist(), 1e-8, 1e-300)


def test_an_a_b_test(bayes):
    expected = integrate.quad(lambda x: stats.beta(42, 960).pdf(x) * stats.beta(59, 943).sf(x), 0, 0.2)[0]
    found = bayes.json("update", "example:ab_test", "--query", "b>a", "--query", "a >= b", "--query", "0.05<b")
    assert values(found["queries"]) == close([expected, 1 - expected, stats.beta(59, 943).sf(0.05)], 1e-8)


@pytest.mark.parametrize(("a", "b"), [(3, 9), (1, 4), (0.5, 0.5)])
def test_highest_density_of_a_beta(bayes, a, b):
    found = bayes.json("update", one({"family": "beta", "a": a, "b": b}, {"H": "x"}), "--hdi")["parameters"]["x"]
    beta = stats.beta(a, b)
    if a > 1:
        tail = optimize.brentq(lambda t: beta.pdf(beta.ppf(t)) - beta.pdf(beta.ppf(t + 0.9)), 1e-9, 0.1 - 1e-9)
    expected = (
        [beta.ppf([tail, tail + 0.9])]
        if a > 1
        else [[0, beta.ppf(0.9)]]
        if a == 1
        else [[0, beta.ppf(0.45)], [beta.ppf(0.55), 1]]
    )
    assert np.array(found["intervals"]) == close(np.array(expected), 1e-7, 1e-12)


def test_a_mixture_of_measurements(bayes):
    rows = {name: {"likelihood": {"family": "normal", "mean": mean, "sd": 1}} for name, mean in (("a", -10), ("b", 10))}
    found = bayes.prediction(spec({"hypotheses": rows}), "--hdi")
    half = stats.norm.ppf(0.95)
    assert np.ravel(found["intervals"]) == close([-10 - half, -10 + half, 10 - half, 10 + half], 1e-7)
    assert (found["mean"], found["sd"], found["probabilities"]) == (0, close(101**0.5), None)
    assert bayes.prediction("spec.yaml")["interval"][1] == close(10 + stats.norm.ppf(0.9))


@pytest.mark.parametrize("hdi", [[], ["--hdi"]])
def test_intervals_from_a_very_fine_grid(bayes, hdi):
    found = bayes.prediction(one(None, {"family": "normal", "mean": "x", "sd": 2}, (-20, 30, 60_001)), "-d", 5, *hdi)
    assert found["interval"] == close(list(stats.norm(5, 8**0.5).interval(0.9)), 1e-8)


def test_two_parameters(bayes):
    grid = {
        "mu": {"grid": {"from": -2, "to": 4, "points": 25}},
        "sd": {"values": [2, 0.5, 1], "prior": [0.25, 0.25, 0.5]},
    }
    spec({"parameters": grid, "likelihood": {"family": "normal", "mean": "mu", "sd": "sd"}})
    found = bayes.json("update", "spec.yaml", "--data=-0.4,1.7,2.2", "--query", "mu>=sd")
    mu, sd = np.meshgrid(np.linspace(-2, 4, 25), [2, 0.5, 1], indexing="ij")
    weights = np.prod([stats.norm.pdf(x, mu, sd) for x in (-0.4, 1.7, 2.2)], axis=0) * [0.25, 0.25, 0.5]
    weights /= weights.sum()
    assert values(found["posterior"]) == close(weights.ravel().tolist())
    assert found["parameters"]["sd"]["mean"] == close((weights * sd).sum())
    assert found["queries"]["mu>=sd"] == close(weights[mu >= sd].sum())


def test_far_ahead_on_a_fine_grid(bayes):
    found = bayes.prediction(
        one(None, {"H": "x"}, (0, 1, 200_001)), "--counts", "H=140,T=110", "--next", 2000, "--of", "H"
    )
    assert found["count"]["probabilities"] == close(stats.betabinom(2000, 141, 111).pmf(range(2001)).tolist(), 1e-8)


def test_counts_are_listed_until_little_is_left(bayes):
    found = bayes.prediction(spec("hypotheses: {a: {likelihood: {family: poisson, rate: 3}}}"))
    last = int(list(found["probabilities"])[-1])
    assert stats.poisson(3).sf(last) < 1e-9 <= stats.poisson(3).sf(last - 1)
    assert found["rest"] == close(stats.poisson(3).sf(last), 1e-5)
    found = bayes.prediction(spec("hypotheses: {a: {likelihood: {family: poisson, rate: 1e6}}}"))
    assert found["interval"] == list(stats.poisson(1e6).interval(0.9))
    assert "cuts" in bayes.error("predict", spec("hypotheses: {a: {likelihood: {family: poisson, rate: 1e12}}}"))
    assert bayes.prediction("spec.yaml", "--cuts", "0,1e12,inf")["probabilities"]["[0, 1e12)"] == close(0.5, 1e-5)


def test_a_grid_may_touch_the_edge(bayes):
    found = bayes.json("update", one(None, {"family": "geometric", "p": "x"}, (0, 1, 1001)), "-d", 3)
    assert found["prior_predictive"]["0"] == close(0.5)
    assert sum(values(found["prior_predictive"])) + found["prior_rest"] == close(1)
    assert (found["posterior"]["x=0"], found["log_posterior"]["x=1"]) == (0, None)


def test_a_row_beside_a_family(bayes):
    fair = {"likelihood": {"family": "discrete_uniform", "low": 1, "high": 4}}
    spec({"hypotheses": {"fair": fair, "loaded": {"likelihood": {1: 0.5, 6: 0.5}}}})
    found = bayes.json("update", "spec.yaml", "-d", 1, "--fractions")
    assert (found["posterior"]["fair"], found["posterior_predictive"]["6"]) == ("1/3", "1/3")


@pytest.mark.parametrize("handling", ["keep", "fold", "truncate"])
def test_leakage(bayes, handling):
    spec("hypotheses: {a: {likelihood: {family: normal, mean: 1, sd: 2}}}")
    found = bayes.prediction("spec.yaml", "--levels", "0,1,...,3", "--leakage", handling)
    cdf = stats.norm(1, 2).cdf([0, 0.5, 1.5, 2.5, 3])
    bins = np.diff(cdf)
    expected = {"keep": bins, "fold": np.diff([0, *cdf[1:-1], 1]), "truncate": bins / bins.sum()}[handling]
    assert values(found["probabilities"]) == close(expected.tolist())
    assert (found["leakage"]["below"], found["leakage"]["above"]) == (close(cdf[0]), close(1 - cdf[-1]))
    assert "off the scale" in bayes.error("update", "spec.yaml", "--levels", "0,1", "-d", 1.6)


def test_far_tails_keep_their_digits(bayes):
    spec("{hypotheses: {a: {likelihood: {family: normal, mean: 0, sd: 1}}}, cuts: [-inf, 9, 10, 50]}")
    assert values(bayes.prediction("spec.yaml")["probabilities"])[1] == close(stats.norm.sf(9) - stats.norm.sf(10))
    power = special.log_ndtr(-50) / log(10)
    assert f"{exp(power % 1 * log(10)):.3f}e{int(power // 1)}" in bayes.text("predict", "spec.yaml")


def test_counts_in_bins(bayes):
    spec("hypotheses: {a: {likelihood: {family: hypergeometric, population: 50, marked: 20, draws: 10}}}")
    found, oracle = bayes.prediction("spec.yaml", "--cuts", "2,4,7"), stats.hypergeom(50, 20, 10)
    assert values(found["probabilities"]) == close([oracle.pmf([2, 3]).sum(), oracle.pmf([4, 5, 6, 7]).sum()])
    assert found["leakage"]["above"] == close(oracle.sf(7))


def test_a_sequence_of_bins(bayes):
    one({"family": "normal", "mean": 0, "sd": 1}, {"family": "normal", "mean": "x", "sd": 1}, cuts=["-inf", 0, "inf"])
    # Two draws have correlation 1/2, so by Sheppard's formula both are positive one time in three.
    assert bayes.prediction("spec.yaml", "--sequence", "[0, inf),[0,inf)")["sequence"]["probability"] == close(1 / 3)
    one(None, {"family": "poisson", "rate": "x"}, (0, 1, 2), levels=[0, 2, 4])
    assert bayes.prediction("spec.yaml", "--sequence", 2)["sequence"]["probability"] == close(1.5 / np.e / 2)


@pytest.mark.parametrize("form", ["json", "jsonl"])
def test_rounding_never_decides_a_posterior(bayes, form):
    one(None, {"family": "normal", "mean": "x", "sd": 1}, (0, 1, 2))
    assert "rounding" in bayes.error("update", "spec.yaml", "-d", "1e16", "--format", form)
    assert "rounding" in bayes.error("update", "spec.yaml", "-d", "1e8,-99999998", "--format", form)
    assert bayes.json("update", "spec.yaml", "-d", "1e8")["posterior"]["x=1"] == 1


def test_a_flat_distribution_has_an_equal_tailed_hdi(bayes):
    found = bayes.json("update", one({"family": "beta", "a": 1, "b": 1}, {"H": "x"}), "--hdi")
    assert found["parameters"]["x"]["interval"] == close([0.05, 0.95])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("exponential, rate: 1", "uniform, low: 0, high: 100", [0, 50]),
        ("uniform, low: 10, high: 11", "uniform, low: 0, high: 100", [10 - 10 * 49 / 99, 11 + 89 * 49 / 99]),
    ],
)
def test_the_most_probable_values_reach_into_a_flat_part(bayes, first, second, expected):
    rows = f"a: {{prior: 0.8, likelihood: {{family: {first}}}}}, b: {{prior: 0.2, likelihood: {{family: {second}}}}}"
    found = bayes.prediction(spec(f"hypotheses: {{{rows}}}"), "--hdi")
    assert (found["intervals"], found["interval_mass"]) == ([close(expected, 1e-6)], close(0.9, 1e-7))


def test_a_parameter_with_one_value_can_be_plotted(bayes, tmp_path):
    grid = {"m": {"grid": {"from": 0, "to": 2, "points": 40}}, "s": {"values": [1]}}
    bayes.text(
        "update",
        spec({"parameters": grid, "likelihood": {"family": "normal", "mean": "m", "sd": "s"}}),
        "--plot",
        "p.svg",
    )
    assert "density" in (tmp_path / "p.svg").read_text()


def test_doubts_about_a_grid(bayes):
    one(None, {"family": "poisson", "rate": "x"}, (0, 5, 51))
    assert "upper edge" in bayes.run("update", "spec.yaml", "-d", "9,8").err
    assert "coarse" in bayes.run("update", "spec.yaml", "--counts", "2=10000").err
    assert bayes.run("update", "spec.yaml", "-d", "0,0").err == ""


@pytest.mark.parametrize("verb", ["update", "predict", "decide", "score", "check"])
@pytest.mark.parametrize("form", ["table", "json", "jsonl", "csv"])
def test_a_grids_notes_come_in_every_verb_and_format(bayes, verb, form):
    one(None, {"family": "poisson", "rate": "x"}, (0, 5, 51), **({"data": [9, 8]} if verb == "check" else {}))
    data = [] if verb == "check" else ["-d", "9,8"]
    assert "upper edge" in bayes.run(verb, "spec.yaml", *data, "--format", form).err


def test_a_grid_is_shown_as_a_list_of_hypotheses(bayes):
    coins = ["example:coin_bias", "--set", "p={grid: {from: 0, to: 1, points: 101}, prior: 'beta(2, 2)'}", "-d", "HHH"]
    text = bayes.text("update", *coins, "--query", "p>0.5")
    assert "0.9 to 0.99" in text or "0.9 to 1 " in text
    assert "1.1" not in text.partition("Posterior of p")[2]
    p = np.linspace(0, 1, 101)
    posterior = p**4 * (1 - p) / (p**4 * (1 - p)).sum()
    found = bayes.json("update", *coins, "--query", "p>0.5", "--query", "p>0.505")
    assert found["query_boundaries"] == close({"p>0.5": posterior[50], "p>0.505": 0})
    assert f"{posterior[50]:.4g}" in text.partition("boundary")[2]
    grid = {"m": {"grid": {"from": 0, "to": 2, "points": 40}}, "s": {"values": [1, 2, 3, 5, 8, 13]}}
    text = bayes.text(
        "update",
        spec({"parameters": grid, "likelihood": {"family": "normal", "mean": "m", "sd": "s"}}),
        "--show",
        "histogram",
    )
    rows = text.partition("Prior of s")[2].splitlines()[3:]
    assert [row.split()[:2] for row in rows] == [[value, "0.1667"] for value in ("1", "2", "3", "5", "8", "13")]
