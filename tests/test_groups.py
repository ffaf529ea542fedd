"""Groups, apart and pooled. Expected values are from scipy, from fine grids written here, or from a book."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import close, spec, values, write
from scipy import integrate, special, stats

import bayescli

RATE, POOLED, MEAN = "example:rate", "example:pooled_rate", "example:mean"
# Rubin (1981), as in Gelman and others, Bayesian Data Analysis, section 5.5.
EFFECTS, ERRORS = np.array([28, 8, -3, 7, -1, 1, 18, 12.0]), np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
# Gaver and O'Muircheartaigh (1987): the first six pumps.
FAILURES, HOURS = np.array([5, 1, 5, 14, 3, 19]), np.array([94.3, 15.7, 62.9, 126, 5.24, 31.4])


def groups(bayes, model, data, *options, name="p"):
    found = bayes.json("update", model, "--by", "g", "-d", data, *options)["groups"]
    return {group: each and each["parameters"][name] for group, each in found.items()}


def over(distribution, function):
    return integrate.quad(lambda u: function(distribution.ppf(u)), 0, 1, epsabs=1e-10, limit=200)[0]


@pytest.mark.parametrize(
    "counts",
    [[(41, 1000), (58, 1000)], [(0, 1), (1, 1), (2, 5)], [(999, 20000), (1010, 20000), (3, 50)], [(0, 900), (0, 30)]],
)
def test_which_rate_is_highest(bayes, counts):
    data = ",".join(f"g{i}={k}/{n}" for i, (k, n) in enumerate(counts))
    found, arms = groups(bayes, RATE, data), [stats.beta(k + 1, n - k + 1) for k, n in counts]
    marks = sorted(arm.ppf(level) for arm in arms for level in (1e-9, 0.5, 1 - 1e-9))
    greatest = integrate.quad(lambda x: 1 - np.prod([arm.cdf(x) for arm in arms]), 0, 1, points=marks, limit=200)[0]
    for i, arm in enumerate(arms):
        others, own = arms[:i] + arms[i + 1 :], found[f"g{i}"]
        highest = over(arm, lambda x, others=others: np.prod([each.cdf(x) for each in others]))
        lowest = over(arm, lambda x, others=others: np.prod([each.sf(x) for each in others]))
        assert [own["highest"], own["lowest"]] == close([highest, lowest], within=1e-6)
        assert own["shortfall"] == close(greatest - arm.mean(), within=1e-8)


def test_difference_and_lift(bayes):
    new = groups(bayes, RATE, "old=41/1000,new=58/1000", "--against", "old")["new"]
    a, b = stats.beta(42, 960), stats.beta(59, 943)
    assert new["difference"]["mean"] == close(b.mean() - a.mean())
    assert new["lift"]["mean"] == close(b.mean() * 1001 / 41 - 1, 1e-6)
    for level, gap, lift in zip((0.05, 0.95), new["difference"]["interval"], new["lift"]["interval"], strict=True):
        assert over(a, lambda x, gap=gap: b.cdf(x + gap)) == close(level, within=1e-6)
        assert over(a, lambda x, lift=lift: b.cdf(x * (1 + lift))) == close(level, within=1e-6)
    assert new["lift"]["positive"] == close(over(a, b.sf), within=1e-6)


def test_a_difference_that_has_no_mean(bayes):
    found = groups(bayes, MEAN, "a=1,a=2,a=4,e=0,e=10", "--against", "a", name="sigma")["e"]["difference"]
    assert found["mean"] is None
    for level, gap in zip(
        (0.05, 0.5, 0.95), (found["interval"][0], found["median"], found["interval"][1]), strict=True
    ):

        def below(chi, gap=gap):
            return stats.chi2(1).sf(50 / max(np.sqrt(14 / 3 / chi) + gap, 1e-9) ** 2)

        assert over(stats.chi2(2), below) == close(level, within=1e-5)


def test_a_group_with_too_few_data_is_named(bayes):
    found = bayes.json("update", MEAN, "--by", "g", "-d", "a=1,a=2,a=4,b=3,c=5,c=7,c=8")
    assert found["groups"]["b"] is None or found["groups"]["b"].get("parameters") is None
    assert "'b'" in " ".join(found["notes"])


def test_a_group_with_impossible_data_is_named(bayes):
    model = spec({"outcomes": ["H", "T"], "hypotheses": {"a": {"likelihood": {"H": 1}}, "b": {"likelihood": {"T": 1}}}})
    assert "mixed" in bayes.error("update", model, "--by", "g", "-d", "same=H,mixed=H,mixed=T", status=3)


def test_a_file_a_frame_counts_and_a_saved_spec_agree(bayes):
    frame = pd.DataFrame({"arm": ["x", "y", "x", "y", "y"], "won": [1, 0, 0, 1, 1]})
    frame.to_csv("log.csv", index=False)
    write("counts.csv", "arm;won;n\nx;1;1\nx;0;1\ny;1;2\ny;0;1\n")
    options = ("--column", "won", "--by", "arm")
    write("saved.yaml", bayes.text("update", RATE, "--data-file", "log.csv", *options, "--format", "spec"))
    for found in (
        bayes.json("update", RATE, "--data-file", "log.csv", *options),
        bayes.json("update", RATE, "--data-file", "counts.csv", "--count-column", "n", *options),
        bayes.json("update", "saved.yaml"),
        bayes.lines("update", RATE, "--data-file", "log.csv", *options)[-1],
        bayescli.update(RATE, data=frame, column="won", by="arm").to_dict(),
    ):
        assert [found["groups"][arm]["parameters"]["p"]["mean"] for arm in "xy"] == close([2 / 4, 3 / 5])
        assert found["groups"]["y"]["parameters"]["p"]["highest"] == close(22 / 35, 1e-7)


@pytest.mark.parametrize("form", ["table", "markdown", "latex", "csv"])
def test_every_format_shows_the_groups(bayes, form):
    text = bayes.text("update", RATE, "--by", "g", "-d", "a_1=1/4,b=3/4", "--against", "b", "--format", form)
    assert "highest" in text and ("a_1" in text or "a\\_1" in text)


def test_a_plot_of_groups(bayes):
    bayes.text("update", POOLED, "--by", "ward", "-d", "north=2/20,south=30/100", "--plot", "a.svg")
    assert "north" in Path("a.svg").read_text()


def test_the_eight_schools(bayes):
    parameters = {"mu": "flat", "tau": {"from": 0, "weight": 1}, "theta": "normal(mu, tau)"}
    model = {"shared": ["mu", "tau"], "parameters": parameters, "predictors": ["se"], "likelihood": "normal(theta, se)"}
    data = ",".join(f"{k}={y}@se={se}" for k, y, se in zip("ABCDEFGH", EFFECTS, ERRORS, strict=True))
    found = bayes.json("update", spec(model), "--by", "g", "-d", data, "--query", "theta[A] > 28")

    tau = np.exp(np.linspace(-14, 9, 20_001))[:, None]
    variances = ERRORS**2 + tau**2
    spread = 1 / (1 / variances).sum(axis=1, keepdims=True)
    mu, kept = spread * (EFFECTS / variances).sum(axis=1, keepdims=True), tau**2 / variances
    weights = (tau * np.sqrt(spread))[:, 0] * stats.norm.pdf(EFFECTS, mu, np.sqrt(variances)).prod(axis=1)
    weights /= weights.sum()
    theta = stats.norm(kept * EFFECTS + (1 - kept) * mu, np.sqrt(kept * ERRORS**2 + (1 - kept) ** 2 * spread))
    own = [found["groups"][k]["parameters"]["theta"] for k in "ABCDEFGH"]
    assert [each["mean"] for each in own] == close(list(weights @ theta.mean()), within=2e-3)
    assert weights @ theta.cdf([each["interval"][1] for each in own]) == close([0.95] * 8, within=1e-4)
    assert found["queries"]["theta[A] > 28"] == close(weights @ theta.sf(28)[:, 0], within=1e-4)
    # The book's medians, from 200 draws.
    assert [each["median"] for each in own] == close([10, 8, 7, 8, 5, 6, 10, 8], within=1)


def test_pooled_rates_where_a_group_is_piled_on_an_end(bayes):
    found, k, n = groups(bayes, POOLED, "a=2/2,b=30/100,c=0/5"), np.array([2, 30, 0]), np.array([2, 100, 5])
    typical, likeness = np.meshgrid((np.arange(400) + 0.5) / 400, np.exp(np.linspace(-7, 13, 400)))
    a, b = (typical * likeness).reshape(-1, 1), ((1 - typical) * likeness).reshape(-1, 1)
    logs = (special.betaln(a + k, b + n - k) - special.betaln(a, b)).sum(axis=1)
    weights = np.exp(logs) * stats.norm(3, 1.5).pdf(np.log(likeness.ravel()))
    weights /= weights.sum()
    assert [found[g]["mean"] for g in "abc"] == close(list(weights @ ((a + k) / (a + b + n))), within=5e-5)
    random = np.random.default_rng(0)
    picked = random.choice(len(weights), 400_000, p=weights)
    shares = np.bincount(random.beta((a + k)[picked], (b + n - k)[picked]).argmax(axis=1)) / len(picked)
    assert [found[g]["highest"] for g in "abc"] == close(list(shares), within=0.003)


@pytest.mark.parametrize(
    "prior, likelihood, to_rate",
    [("normal(m, s)", "poisson(exp(r) * t)", np.exp), ("lognormal(m, s)", "poisson(r * t)", lambda x: x)],
)
def test_pooling_with_no_closed_form(bayes, prior, likelihood, to_rate):
    parameters = {"m": "normal(0, 2)", "s": "exponential(1)", "r": prior}
    model = {"shared": ["m", "s"], "parameters": parameters, "predictors": ["t"], "likelihood": likelihood}
    data = ",".join(f"p{i}={k}@t={t}" for i, (k, t) in enumerate(zip(FAILURES, HOURS, strict=True)))
    found = groups(bayes, spec(model), data, name="r")

    m, s = (each.reshape(-1, 1) for each in np.meshgrid(np.linspace(-7, 4, 90), np.exp(np.linspace(-3, 3, 70))))
    y = np.linspace(-14, 3, 700)
    given, chances = stats.norm.pdf(y, m, s), stats.poisson.pmf(FAILURES, np.exp(y)[:, None] * HOURS)
    weights = (stats.norm.pdf(m, 0, 2) * s * np.exp(-s))[:, 0] * (given @ chances).prod(axis=1)
    masses = (weights[:, None] / (given @ chances + 1e-300)).T @ given * chances.T / weights.sum()
    medians = [np.interp(0.5, row.cumsum() - row / 2, np.exp(y)) for row in masses]
    assert [to_rate(each["median"]) for each in found.values()] == close(medians, 2e-3)
    assert sum(each["highest"] for each in found.values()) == close(1, 1e-3)


def test_a_table_of_totals_is_told_how_to_be_read(bayes):
    shops = write("shops.csv", "shop,orders,complaints\na,50,3\nb,40,1\nc,70,3\n")
    error = bayes.error("update", "example:pooled_rate", "--data-file", shops, "--column", "complaints", "--by", "shop")
    assert "shops.csv:2" in error and "binomial(n, p)" in error


def test_trials_spelt_y_and_n(bayes):
    log = write("log.csv", "arm,won\na,Y\na,n\na,y\nb,N\n")
    groups = bayes.json("update", "example:rate", "--data-file", log, "--column", "won", "--by", "arm")["groups"]
    assert [each["parameters"]["p"]["mean"] for each in groups.values()] == close([3 / 5, 1 / 3])


def test_raw_rates_are_shown_where_the_prior_outweighs_them(bayes):
    command = "update", "example:exposure", "--by", "site", "-d"
    assert "raw" in bayes.text(*command, "a=44@hours=2,b=10@hours=1")
    assert "raw" not in bayes.text(*command, "a=44@hours=400,b=10@hours=100")


def test_pooled_means_with_a_shared_spread(bayes):
    """Given the two spreads, the measurements are jointly normal."""
    y, group = np.array([5.1, 6.3, 4.4, 9, 7.7, 7.7, 2.5]), np.array([0, 0, 0, 1, 1, 1, 2])
    parameters = {"m": "normal(0, 10)", "tau": "lognormal(0, 1)", "s": "lognormal(0, 1)", "mu": "normal(m, tau)"}
    model = spec({"by": "g", "shared": ["m", "tau", "s"], "parameters": parameters, "likelihood": "normal(mu, s)"})
    data = ",".join(f"{'abc'[k]}={x}" for k, x in zip(group, y, strict=True))
    found = bayes.json("update", model, "-d", data, "--cuts", "-inf,4,inf")

    logs = np.linspace(-7, 7, 141)
    tau, s = (np.exp(each).reshape(-1, 1, 1) for each in np.meshgrid(logs, logs))
    covariance = 100 + tau**2 * (group[:, None] == group) + s**2 * np.eye(7)
    pull = np.linalg.solve(covariance, y[:, None])[..., 0]
    joint = np.exp(-(pull @ y + np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2)
    joint *= (stats.norm.pdf(np.log(tau)) * stats.norm.pdf(np.log(s))).ravel() / 100
    shares = 100 + tau[:, 0] ** 2 * (group == 2)
    mean = (shares * pull).sum(axis=1)
    explained = (shares * np.linalg.solve(covariance, shares[..., None])[..., 0]).sum(axis=1)
    below = stats.norm.cdf(4, mean, np.sqrt(100 + (tau**2 + s**2).ravel() - explained))
    assert found["log_evidence"] == close(np.log(joint.sum()), 0, 1e-4)
    assert found["parameters"]["s"]["mean"] == close(joint @ s.ravel() / joint.sum(), 1e-4)
    assert found["groups"]["c"]["parameters"]["mu"]["mean"] == close(joint @ mean / joint.sum(), 2e-4)
    assert values(found["groups"]["c"]["posterior_predictive"])[0] == close(joint @ below / joint.sum(), 0, 2e-4)


@pytest.mark.parametrize("verb", ["update", "predict", "decide", "score", "simulate"])
def test_a_pooled_spec_asks_for_its_groups(bayes, verb):
    assert "--by" in bayes.error(verb, "example:pooled_rate")
    assert "valid" in bayes.text("check", "example:pooled_rate")
