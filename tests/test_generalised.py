"""Logistic, Poisson and negative binomial models, with formulas, exposures, counted rows and queries."""

import numpy as np
import pytest
from conftest import close, spec, values, write
from scipy import optimize, special, stats

COUNTS = ["poisson", "negative_binomial"]
every_model = pytest.mark.parametrize("kind", ["logistic", *COUNTS])


def rows(name="rows.csv", **columns):
    lines = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    return write(name, "\n".join([",".join(columns), *lines]) + "\n")


def model(kind, predictors=("x",), **more):
    return spec({"model": kind, "outcome": "y", "predictors": list(predictors), "data_file": "rows.csv"} | more)


def distribution(kind, eta, log_dispersion=0.0):
    if kind == "logistic":
        return stats.bernoulli(special.expit(eta))
    mean, size = np.exp(np.minimum(eta, 40)), np.exp(log_dispersion)
    return stats.poisson(mean) if kind == "poisson" else stats.nbinom(size, size / (size + mean))


def simulate(kind, random, eta):
    return distribution(kind, eta, 0.7).rvs(random_state=random)


def likeliest(kind, design, y, offset=0.0):
    """Maximum likelihood; for the negative binomial the log of the dispersion is last."""

    def loss(theta):
        return -distribution(kind, design @ theta[:-1] + offset, theta[-1]).logpmf(y).clip(-1e6).sum()

    return optimize.minimize(loss, np.zeros(design.shape[1] + 1), method="Powell", tol=1e-10).x


def by_quadrature(kind, x, y):
    """The model and prior as the docs state them, on a grid: a function of x for the distributions, and weights."""
    centre, spread = np.median(x), stats.iqr(x) / 1.349
    z = (x - centre) / spread
    rarest = np.bincount(y, minlength=2).min() if kind == "logistic" else np.count_nonzero(y)
    breadth, own = (np.clip(np.sqrt(min(n, 10 * rarest) / 25), 1, 4) for n in (len(y), np.count_nonzero(z)))
    t = np.linspace(-7, 7, 141 if kind == "negative_binomial" else 401)
    start = 0 if kind == "logistic" else np.log(np.median(y) + 0.5)
    logs = np.linspace(-6, 16, 34) if kind == "negative_binomial" else np.zeros(1)
    s, t, u = (each.ravel() for each in np.meshgrid(t, t, logs))
    a, b = start + 0.3 * np.sinh(s), 0.3 * np.sinh(t)
    scale = np.sqrt(((2.5 if kind == "logistic" else 10) * breadth) ** 2 + b**2 * np.mean(z != 0))
    log = stats.t.logpdf(a, 3, 0, scale) + stats.t.logpdf(b, 3, 0, 2.5 * own) + np.log(np.cosh(s) * np.cosh(t))
    log += stats.expon.logpdf(np.exp(-u / 2)) - u / 2
    for at, seen in zip(z, y, strict=True):
        log += distribution(kind, a + b * at, u).logpmf(seen)
        kept = log > log.max() - 60
        a, b, u, log = a[kept], b[kept], u[kept], log[kept]
    kept = log > log.max() - 25
    a, b, u, weights = a[kept], b[kept], u[kept], special.softmax(log[kept])
    return lambda at: distribution(kind, a + b * (at - centre) / spread, u), weights, b


LINE = np.linspace(-1, 1, 10)
HARD = {
    "ordinary": [1, 0, 3, 1, 2, 6, 2, 9, 4, 14],
    "separated": [0, 0, 0, 0, 0, 0, 1, 2, 6, 20],
    "one event": [0, 0, 0, 0, 1, 0, 0, 0, 0, 0],
    "too even": [5, 5, 5, 5, 5, 5, 5, 5, 0, 5],
}


@every_model
@pytest.mark.parametrize("name", HARD)
def test_hard_small_problems(bayes, kind, name):
    y = np.minimum(HARD[name], 1 if kind == "logistic" else 99)
    rows(x=LINE, y=y)
    at, weights, slopes = by_quadrature(kind, LINE, y)
    cuts = () if kind == "logistic" else ("--cuts", "0,1,3,10,inf")
    for x in (-1.2, 0.1, 0.9):
        expected = np.diff(
            [weights @ at(x).cdf(k) for k in ([0] if kind == "logistic" else [0, 2, 9])], prepend=0, append=1
        )
        assert values(bayes.prediction(model(kind), "--at", f"x={x}", *cuts)["probabilities"]) == close(
            expected, 0, 0.005
        )
    rising = weights @ (np.sign(slopes.round(9)) + 1) / 2
    assert bayes.json("update", model(kind), "--query", "x > 0")["queries"]["x > 0"] == close(rising, 0, 0.005)


@pytest.mark.parametrize("kind", COUNTS)
@pytest.mark.parametrize("size", [15, 150])
def test_a_count_is_listed_summarised_and_scored(bayes, kind, size):
    random = np.random.default_rng(1)
    x = random.normal(size=size)
    y = simulate(kind, random, 2.5 + 0.5 * x)
    rows(x=x, y=y)
    at, weights, _ = by_quadrature(kind, x, y)
    p = np.array([weights @ at(1).pmf(k) for k in range(400)])
    found = bayes.prediction(model(kind), "--at", "x=1", "--quantiles", "0.25")
    assert np.cumsum(values(found["probabilities"]))[:40] == close(p.cumsum()[:40], 0, 0.005)
    assert sum(found["probabilities"].values()) + found["rest"] == close(1)
    assert found["mean"] == close(weights @ at(1).mean(), 0.01)
    quantiles = [found["interval"][0], *found["quantiles"], found["median"], found["interval"][1]]
    assert quantiles == close(np.searchsorted(p.cumsum(), [0.05, 0.25, 0.5, 0.95]), 0.02, 1)
    densest = bayes.prediction(model(kind), "--at", "x=1", "--hdi")["interval"]
    assert p[int(densest[0]) : int(densest[1]) + 1].sum() == close(0.91, 0, 0.025)

    [scores] = bayes.json("score", model(kind), "--test", rows("new.csv", x=[1, 1], y=[12, 40]))["models"]
    assert scores["log_score"] == close(-np.log(p[[12, 40]]).mean(), 0, 0.03)
    assert scores["brier"] == close(1 + p @ p - p[12] - p[40], 0, 0.002)
    assert scores["rps"] is None


def test_a_count_far_in_the_tail_has_its_log_score(bayes):
    """With no predictors and a vague prior the rate is gamma, and the predictive is negative binomial."""
    rows(y=[1000, 1010, 990, 1003])
    [scores] = bayes.json("score", model("poisson", []), "--test", rows("new.csv", y=[5000]))["models"]
    assert scores["log_score"] == close(-stats.nbinom.logpmf(5000, 4003, 4 / 5), 0, 0.1)


def test_a_mean_that_does_not_exist_is_not_given(bayes):
    rows(x=LINE, y=[0] * 9 + [3])
    found = bayes.prediction(model("poisson"), "--at", "x=3")
    assert (found["mean"], found["sd"]) == (None, None)


@every_model
@pytest.mark.parametrize("spread", [0, 2.5])
def test_clear_data_give_maximum_likelihood(bayes, kind, spread):
    random = np.random.default_rng(2)
    x = random.lognormal(0, spread, 500) if spread else random.normal(size=500)
    y = simulate(kind, random, 1 - 0.8 * x)
    rows(x=x, y=y)
    *slopes, log_dispersion = likeliest(kind, np.column_stack([np.ones(500), x]), y)
    for at in np.quantile(x, [0.1, 0.5, 0.8]):
        expected = distribution(kind, slopes[0] + slopes[1] * at, log_dispersion).pmf(0)
        assert bayes.prediction(model(kind), "--at", f"x={at}")["probabilities"]["0"] == close(expected, 0, 0.02)


@pytest.mark.parametrize(
    "kind, slope", [("logistic", 0.2), ("logistic", 12), *((k, s) for k in COUNTS for s in (0.1, 4))]
)
def test_intervals_hold_the_true_slope(bayes, kind, slope):
    random, held = np.random.default_rng(3), []
    for _ in range(60):
        x = random.normal(size=100)
        rows(x=x, y=simulate(kind, random, slope * x))
        low, high = bayes.json("update", model(kind))["coefficients"][1]["interval"]
        held.append(low < slope < high)
    assert np.mean(held) >= 0.8


@every_model
def test_a_far_row_that_agrees_changes_little(bayes, kind):
    random = np.random.default_rng(4)
    x = random.normal(size=200)
    y = simulate(kind, random, 0.5 - x)
    rows(x=x, y=y)
    before = bayes.prediction(model(kind), "--at", "x=0.5")["probabilities"]["0"]
    for far in (1e4, 1e9):
        rows(x=[*x, far], y=[*y, 0])
        assert bayes.prediction(model(kind), "--at", "x=0.5")["probabilities"]["0"] == close(before, 0, 0.02)


@pytest.mark.parametrize("kind", ["linear", "logistic", *COUNTS])
def test_formulas_and_interactions_have_the_usual_coefficients(bayes, kind):
    random = np.random.default_rng(5)
    age, sex, exposure = random.uniform(1, 4, 3000), random.choice(["F", "M"], 3000), random.uniform(50, 200, 3000)
    design = np.column_stack([np.ones(3000), np.log(age), sex == "M", np.log(age) * (sex == "M")])
    offset = np.log(exposure) if kind in COUNTS else 0
    eta = design @ [-1, 0.5, 0.8, -0.6] + offset
    y = eta + random.normal(size=3000) if kind == "linear" else simulate(kind, random, eta)
    rows(age=age, sex=sex, hours=exposure, y=y)
    expected = np.linalg.lstsq(design, y, rcond=None)[0] if kind == "linear" else likeliest(kind, design, y, offset)[:4]
    path = model(kind, ["log(age) * sex"], **({"exposure": "hours"} if kind in COUNTS else {}))
    found = bayes.json("update", path)["coefficients"][:4]
    assert [each["name"] for each in found] == ["intercept", "log(age)", "sex=M vs F", "log(age) * sex=M"]
    assert [each["estimate"] for each in found] == close(expected, 0, 1e-9 if kind == "linear" else 0.01)
    assert [each.get("ratio") for each in found[:2]] == [
        None,
        None if kind == "linear" else close(np.exp(expected[1]), 0.01),
    ]
    if kind in COUNTS:
        mean = bayes.prediction(path, "--at", "age=2,sex=m,hours=1000")["mean"]
        assert mean == close(1000 * np.exp(expected @ [1, np.log(2), 1, np.log(2)]), 0.01)


def test_many_categories_are_fitted_within(bayes):
    random = np.random.default_rng(6)
    shop, x, n = random.integers(10, 50, 400), random.normal(size=400), random.integers(1, 4, 400)
    y = shop / 10 + x + random.normal(size=400)
    rows(x=x, shop=[f"s{each}" for each in shop], y=y, n=n)
    design = np.column_stack([np.ones(400), x, shop[:, None] == np.arange(11, 50), x**2]).repeat(n, axis=0)
    slopes, [rss], *_ = np.linalg.lstsq(design, y.repeat(n), rcond=None)
    found = bayes.json("update", model("linear", ["x", "shop", "x^2"], count_column="n"))["coefficients"]
    assert [each["estimate"] for each in found] == close([*slopes, np.sqrt(rss / (n.sum() - 42))], 1e-8)


def test_a_columns_own_name_comes_before_a_formula(bayes):
    write("rows.csv", "a-b,a,b,y\n1,5,1,2\n2,3,9,4.1\n3,8,2,6\n")
    assert bayes.json("update", model("linear", ["a-b"]))["coefficients"][1]["estimate"] == close(2)
    slope = stats.linregress([4, -6, 6], [2, 4.1, 6]).slope
    assert bayes.json("update", model("linear", ["a - b"]))["coefficients"][1]["estimate"] == close(slope)


TABLE = {"x": [1, 1, 2, 2, 3, 3, 4, 4], "y": [1, 0] * 4, "n": [3, 9, 6, 7, 8, 2, 5, 0]}


@pytest.mark.parametrize("kind", ["linear", "logistic", "ordinal", "multinomial", *COUNTS])
def test_counted_rows_are_so_many_rows(bayes, kind):
    def answers(*more):
        path = model(kind, levels=[0, 1], **dict(more))
        scores = bayes.json("score", path, "--loo")["models"][0]
        estimates = [each["estimate"] for each in bayes.json("update", path)["coefficients"]]
        why = scores["decomposition"]["1"]
        return [
            *estimates,
            scores["n"],
            scores["log_score"],
            scores["skill"]["brier"],
            why["brier"],
            why["uncertainty"],
        ]

    rows(**{name: np.repeat(TABLE[name], TABLE["n"]) for name in "xy"})
    expected = answers()
    rows(**TABLE)
    assert answers(("count_column", "n")) == close(expected, 0, 0.003)
    assert bayes.json("score", "spec.yaml", "--folds", 4)["models"][0]["n"] == 40
    assert (
        bayes.json("score", "spec.yaml", "--test", rows("new.csv", x=[1, 3], y=[0, 1], n=[7, 2]))["models"][0]["n"] == 9
    )


@pytest.mark.parametrize("name", ["n", "people"])
def test_a_frequency_table_is_not_fitted_unweighted(bayes, name):
    rows(x=TABLE["x"], y=TABLE["y"], **{name: TABLE["n"]})
    assert f"--count-column '{name}'" in bayes.error("update", model("logistic"))
    assert bayes.json("update", "spec.yaml", "--count-column", name)["observations"] == 40
    assert bayes.json("update", "spec.yaml", "--count-column", "none")["observations"] == 8


@pytest.mark.parametrize("kind", ["logistic", *COUNTS])
def test_leave_one_out_is_refitting(bayes, kind):
    y = np.minimum(HARD["ordinary"], 1 if kind == "logistic" else 99)
    logs = []
    for row in range(10):
        rows(x=np.delete(LINE, row), y=np.delete(y, row))
        logs.append(np.log(bayes.prediction(model(kind), "--at", f"x={LINE[row]}")["probabilities"][str(y[row])]))
    rows(x=LINE, y=y)
    assert bayes.json("score", model(kind), "--loo")["models"][0]["log_score"] == close(-np.mean(logs), 0, 0.02)


@pytest.mark.parametrize(
    "no, yes, labels", [("0", "1.0", "01"), ("FALSE", "True", ["false", "true"]), ("No", "yes", ["no", "yes"])]
)
def test_yes_and_no_need_no_levels(bayes, no, yes, labels):
    rows(x=[1, 2, 3, 4, 5, 6], y=["NA", no, no, yes, no, yes])
    loss = {"act": dict(zip(labels, [1, 0], strict=True)), "wait": dict(zip(labels, [0, 3], strict=True))}
    path = model("logistic", decision={"loss": loss})
    p = bayes.prediction(path, "--at", "x=5")["probabilities"]
    assert list(p) == list(labels)
    assert bayes.json("decide", path, "--at", "x=5")["actions"]["wait"] == close(3 * p[labels[1]])


def test_a_decision_on_a_count_and_its_leakage(bayes):
    rows(x=LINE, y=HARD["ordinary"])
    at, weights, _ = by_quadrature("poisson", LINE, np.array(HARD["ordinary"]))
    leakage = bayes.prediction(model("poisson"), "--at", "x=1", "--cuts", "0,5,14")["leakage"]
    assert leakage["above"] == close(weights @ at(1).sf(14), 0, 0.005)
    path = model("poisson", cuts=[0, 10, "inf"], decision={"loss": {"a": {"[0, 10)": 0, "[10, inf)": 1}}})
    assert bayes.json("decide", path, "--at", "x=1")["actions"]["a"] == close(weights @ at(1).sf(9), 0, 0.005)


def test_queries_of_a_linear_model_are_students_t(bayes):
    random = np.random.default_rng(7)
    x, group = random.normal(size=12), np.array(["a", "b"] * 6)
    y = 0.4 * x + random.normal(size=12)
    rows(x=x, g=group, y=y)
    design = np.column_stack([np.ones(12), x, group == "b"])
    slopes, [rss], *_ = np.linalg.lstsq(design, y, rcond=None)

    def posterior(contrast):
        return stats.t(9, contrast @ slopes, np.sqrt(rss / 9 * contrast @ np.linalg.solve(design.T @ design, contrast)))

    asked = ["x > 0.1", "g=b < 0", "g[b] < 0", "2 * x > g", "0 < x < 0.5", "sigma > 1", "x - g"]
    found = bayes.json("update", model("linear", ["x", "g"]), *(f"--query={each}" for each in asked))
    slope, gap, both, less = (posterior(np.array(each)) for each in ([0, 1, 0], [0, 0, 1], [0, 2, -1], [0, 1, -1]))
    assert values(found["queries"])[:4] == close([slope.sf(0.1), gap.cdf(0), gap.cdf(0), both.sf(0)], 1e-7)
    assert values(found["queries"])[4:] == close([slope.cdf(0.5) - slope.cdf(0), stats.chi2.cdf(rss, 9)], 0, 0.005)
    assert found["parameters"]["x - g"]["interval"] == close(less.interval(0.9), 0, 0.02)


def test_two_levels_of_a_multinomial_have_the_logistic_odds_ratio(bayes):
    rows(x=[0, 0, 1, 1], y=[0, 1, 0, 1], n=[600, 200, 300, 400])
    for kind in ("multinomial", "logistic"):
        found = bayes.json("update", model(kind, levels=[0, 1], count_column="n"))["coefficients"]
        assert found[1]["ratio"] == close(4, 0.01)


def test_counts_that_vary_too_much_are_said_to(bayes):
    random = np.random.default_rng(8)
    for kind, said in zip(COUNTS, (False, True), strict=True):
        rows(y=simulate(kind, random, np.full(200, 2.0)))
        assert ("negative_binomial" in "".join(bayes.json("update", model("poisson", []))["notes"])) == said


@pytest.mark.parametrize(
    "kind, keys, text, words",
    [
        ("poisson", {}, "x,y\n1,2\n2,1.5\n", "rows.csv:3: in column 'y', 1.5 is not a whole number"),
        ("poisson", {"exposure": "t"}, "x,y,t\n1,2,1\n2,0,0\n", "rows.csv:3: the exposure 't' is 0"),
        ("logistic", {}, "x,y\n1,died\n2,lived\n", "levels: [lived, died]"),
        ("logistic", {}, "x,y\n1,0\n2,0.7\n", "rows.csv:3: unknown level '0.7'"),
        ("logistic", {"levels": [0, 1, 2]}, "x,y\n1,0\n", "has two levels"),
        ("logistic", {"exposure": "x"}, "x,y\n1,0\n", "goes with a model of counts"),
        ("logistic", {"count_column": "n"}, "x,y,n\n1,0,2\n2,1,-1\n", "rows.csv:3: in column 'n', -1"),
        (
            "linear",
            {"predictors": ["log(x)"]},
            "x,y\n1,0\n0,1\n3,1\n",
            "rows.csv:3: 'log(x)' has no finite value where x is 0",
        ),
        ("linear", {"predictors": ["log(z)"]}, "x,y\n1,0\n", "no column 'z'"),
        ("linear", {"predictors": ["x * y"]}, "x,y\n1,0\n", "names the outcome"),
        ("linear", {"predictors": ["x:z"]}, "x,z,y\n1,0,1\n", "write x * z"),
        ("linear", {"predictors": ["ln(x)"]}, "x,y\n1,0\n", "unknown function 'ln'"),
        ("linear", {"predictors": ['x == "c"']}, "x,y\na,0\nb,1\n", "unknown category 'c'"),
        ("linear", {"predictors": ["x * z"]}, "x,z,y\na,c,0\na,d,1\nb,c,2\nb,c,4\na,c,5\n", "too few rows"),
    ],
)
def test_bad_models_and_rows(bayes, kind, keys, text, words):
    write("rows.csv", text)
    assert words in bayes.error("update", model(kind, **keys))


def test_the_samples_give_the_published_ratios(bayes):
    """Maximum likelihood in R: glm(Survived ~ Class + Sex + Age) on Titanic, and Breslow and Day's 1.43 for smoking."""
    found = {each["name"]: each["estimate"] for each in bayes.json("update", "example:logistic")["coefficients"]}
    expected = {"class=2nd vs 1st": -1.018, "class=3rd vs 1st": -1.778, "sex=male vs female": -2.420}
    assert {name: found[name] for name in expected} == close(expected, 0, 0.02)
    assert bayes.json("update", "example:poisson")["coefficients"][1]["ratio"] == close(1.43, 0.01)


@every_model
def test_a_curve_in_calendar_years_is_kept(bayes, kind):
    year = np.arange(2000, 2021).repeat(30)
    y = simulate(kind, np.random.default_rng(9), 1.5 - 0.02 * (year - 2010) ** 2)
    rows(year=year, y=y)
    a, b, c, log_dispersion = likeliest(kind, np.vander((year - 2010) / 10, 3), y)
    path = model(kind, ["year", "year^2"])
    for at in (-0.9, 0):
        expected = distribution(kind, a * at**2 + b * at + c, log_dispersion).pmf(0)
        assert bayes.prediction(path, "--at", f"year={2010 + 10 * at}")["probabilities"]["0"] == close(
            expected, 0, 0.02
        )
    assert bayes.json("update", path)["coefficients"][2]["estimate"] == close(a / 100, 0.03)


def test_a_frequency_table_without_its_empty_cells(bayes):
    write("rows.csv", "x,y,units,percent\n1,1,3,2.5\n1,0,9,7.5\n2,1,6,5.1\n2,0,7,6.2\n3,1,8,7\n3,0,2,1\n4,1,5,4.4\n")
    assert "--count-column 'units'" in bayes.error("update", model("logistic"))
