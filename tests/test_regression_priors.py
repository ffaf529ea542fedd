"""The priors of the sampled regressions give way to clear data, and still restrain data that settle nothing."""

import numpy as np
import pytest
from conftest import close, write
from scipy import optimize, special, stats
from test_regression import model, predict, table

from bayescli.engine.beliefs.regression.coordinates import Axial, Radial
from bayescli.engine.beliefs.regression.links import OrderedProbit
from bayescli.engine.beliefs.regression.prior import Layout, Prior
from bayescli.engine.beliefs.regression.scaling import Ranked, by_quartiles, count_off_centre

both_models = pytest.mark.parametrize("kind", ["ordinal", "multinomial"])
LAYOUTS = [Layout(1, 3, 1.0, -1), Layout(3, 1, 2.5, 1)]
PREDICTORS = {
    "normal": lambda random, n: random.normal(size=n),
    "lognormal": lambda random, n: random.lognormal(0, 3, n),
    "mostly zero": lambda random, n: random.lognormal(0, 2, n) * (random.random(n) < 0.2),
    "binary": lambda random, n: 1.0 * (random.random(n) < 0.2),
}


def simulate(kind, random, eta, cuts):
    """Neighbouring levels meet where `eta` is at a cut."""
    if kind == "ordinal":
        return np.searchsorted(cuts, eta + random.normal(size=len(eta)))
    logits = np.outer(eta, np.arange(len(cuts) + 1)) - np.append(0, np.cumsum(cuts))
    return (logits + random.gumbel(size=logits.shape)).argmax(axis=1)


def by_maximum_likelihood(kind, x, y, levels, cases):
    def chances(theta, x):
        if kind == "ordinal":
            below = special.ndtr(np.sort(theta[: levels - 1]) - (x @ theta[levels - 1 :])[:, None])
            return np.diff(below, prepend=0, append=1)
        slopes = np.pad(theta.reshape(-1, levels - 1), ((0, 0), (1, 0)))
        return special.softmax(slopes[0] + x @ slopes[1:], axis=1)

    def loss(theta, x):
        return -np.log(chances(theta, x)[np.arange(len(y)), y] + 1e-300).sum()

    theta = np.append(np.arange(levels - 1.0), np.zeros(x.shape[1] * (1 if kind == "ordinal" else levels - 1)))
    # The long tail of a skewed predictor would stall the search at its start.
    for limit in (3, 30, np.inf):
        theta = optimize.minimize(loss, theta, (np.minimum(x, limit),)).x
    return chances(theta, cases)


@both_models
@pytest.mark.parametrize("levels", [2, 4])
@pytest.mark.parametrize("shape", PREDICTORS)
def test_clear_data_give_maximum_likelihood(bayes, kind, shape, levels):
    random = np.random.default_rng(1)
    x = np.column_stack([PREDICTORS[shape](random, 500), random.normal(size=500)])
    eta = x @ [2, 0.7]
    y = simulate(kind, random, eta, np.quantile(eta, np.arange(1, levels) / levels))
    cases = np.column_stack([np.quantile(x[:, 0], [0.1, 0.3, 0.5, 0.7, 0.85]), [0, 0.5, 0, -0.5, 0]])
    expected = by_maximum_likelihood(kind, x, y, levels, cases)
    assert predict(bayes, kind, x, y, levels, cases) == close(expected, 0, 0.02)


@both_models
def test_a_steep_slope_over_seven_levels(bayes, kind):
    random = np.random.default_rng(2)
    x, cases = random.normal(size=(500, 1)), np.array([[-0.9], [0], [0.2], [1.3]])
    y = simulate(kind, random, 5 * x[:, 0], np.linspace(-6, 6, 6))
    assert predict(bayes, kind, x, y, 7, cases) == close(by_maximum_likelihood(kind, x, y, 7, cases), 0, 0.02)


@both_models
@pytest.mark.parametrize("slope", [0.2, 12])
def test_intervals_hold_the_true_slope(bayes, kind, slope):
    random, held = np.random.default_rng(3), []
    name = "x0" if kind == "ordinal" else "1: x0"
    for _ in range(30):
        x = random.normal(size=(100, 1))
        y = simulate(kind, random, slope * x[:, 0], np.array([-0.4, 0.4]) * np.hypot(1, slope))
        found = bayes.json("update", model(kind, 1, 3), "--data-file", table(x, y))["coefficients"]
        [(low, high)] = [each["interval"] for each in found if each["name"] == name]
        held.append(low < slope < high)
    assert np.mean(held) >= 0.8


@both_models
@pytest.mark.parametrize("shape", ["normal", "mostly zero"])
def test_a_far_row_that_agrees_changes_little(bayes, kind, shape):
    random = np.random.default_rng(4)
    x = np.column_stack([PREDICTORS[shape](random, 200), random.normal(size=200)])
    y = simulate(kind, random, x @ [2, 1], [-0.5, 1])
    cases = np.array([[0, 0], [0.3, -1], [1, 0.5]])
    before = predict(bayes, kind, x, y, 3, cases)
    for far in ([1e4, 0], [1e8, 0], [1e10, 1e10]):
        assert predict(bayes, kind, np.vstack([x, far]), np.append(y, 2), 3, cases) == close(before, 0, 0.02)


@both_models
def test_separated_data_and_an_empty_level_leave_doubt(bayes, kind):
    x = np.linspace(-1, 1, 30)[:, None]
    p = predict(bayes, kind, x, np.repeat([0, 2], 15), 3, np.array([[-0.5], [0], [0.5]]))
    assert p.min() > 1e-6
    assert 0.9 < p[0, 0] < 1 - 1e-5
    assert 0.9 < p[2, 2] < 1 - 1e-5
    assert p[1, 0] == close(p[1, 2], 0, 0.01)


def test_no_predictors_give_the_rule_of_succession(bayes):
    rows = write("rows.csv", "y\n" + "0\n" * 400 + "2\n" * 100)
    found = bayes.prediction(model("ordinal", 0, 3), "--data-file", rows)["probabilities"]
    assert found == close({"0": 401 / 503, "1": 1 / 503, "2": 101 / 503})


def student_logs(layout, theta, z, rarest=5):
    """The prior as the docs state it, for standardised predictors with a row for each column."""
    counts, blocks = (z != 0).sum(axis=1), theta.reshape(layout.blocks, -1)
    intercepts, slopes = blocks[:, : layout.intercepts].ravel(), blocks[:, layout.intercepts :].T
    scale = (
        layout.scale**2 * np.clip(min(z.shape[1], 10 * rarest) / 25, 1, 16)
        + (slopes**2).mean(axis=1) @ counts / z.shape[1]
    )
    parts = [
        (intercepts, scale),
        *zip(slopes, 6.25 * np.clip(np.minimum(counts, 10 * rarest) / 25, 1, 16), strict=True),
    ]
    return sum(stats.multivariate_t(shape=np.eye(len(part)) * shape, df=3).logpdf(part) for part, shape in parts)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_prior_and_its_gradient(layout):
    random = np.random.default_rng(5)
    z = random.normal(size=(2, 90)) * (random.random((2, 90)) < [[1], [0.4]])
    prior = Prior(layout, 90, (z != 0).sum(axis=1), 5)
    theta = random.normal(0, 5, (3, prior.size))
    logs, gradient = prior.gradient(theta)
    assert np.diff(logs) == close(np.diff([student_logs(layout, each, z) for each in theta]))
    expected = optimize.approx_fprime(theta[0], lambda each: student_logs(layout, each, z))
    assert gradient[0] == close(expected, 0, 1e-5)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_prior_without_a_row(layout):
    random = np.random.default_rng(6)
    z, shift, stretch = random.normal(size=(2, 60)), np.array([[0.3], [-0.2]]), np.array([[0.7], [1.4]])
    prior = Prior(layout, 60, np.array([60, 60]), 5)
    theta, expected = random.normal(0, 3, (3, prior.size)), []
    for each in theta:
        intercepts, slopes = np.split(each.reshape(layout.blocks, -1), [layout.intercepts], axis=1)
        same_line = np.hstack([intercepts + layout.sign * slopes @ shift, slopes * stretch.T])
        expected.append(student_logs(layout, same_line, z[:, 1:], 4) - student_logs(layout, each, z))
    found = prior.without_a_row(theta, shift, stretch, np.array([[59], [59]]), np.array([4]))
    assert np.diff(found[:, 0]) == close(np.diff(expected))


@pytest.mark.parametrize(
    "column", [[1, 2, 4, 8, 16, 32], [0] * 7 + [1, 1], [0] * 9 + [1, 2, 7], [-3, *[0] * 12, 1, 5], [0, 0, 5]]
)
def test_the_scaling_without_each_row(column):
    column = np.array(column, float)
    centres, spreads = by_quartiles(Ranked(column), without=column)
    counts = count_off_centre(Ranked(column), centres, column)
    for row in range(len(column)):
        rest = np.delete(column, row)
        distances = np.abs(rest - np.median(rest))
        spread = stats.iqr(rest) / 1.349 or (np.median(distances[distances > 0]) if distances.any() else 0)
        assert (centres[row], spreads[row], counts[row]) == close((np.median(rest), spread, (distances > 0).sum()))


@pytest.mark.parametrize("kind", [Axial, Radial])
def test_coordinates_for_heavy_tails(kind):
    random = np.random.default_rng(7)
    coordinates = kind(OrderedProbit(np.array([1, 2, 5]), 2), np.array([-2.0, 3, 6, 1]), random.normal(size=(4, 4)))
    point, slope = coordinates.centre + coordinates.factor @ random.normal(0, 0.5, 4), random.normal(size=4)

    def log_density(point):
        [theta], [jacobian] = coordinates.bound(point[None])
        return theta @ slope + jacobian

    derivative = optimize.approx_fprime(point, lambda each: coordinates.bound(each[None])[0][0])
    assert coordinates.bound(point[None])[1][0] == close(np.linalg.slogdet(derivative)[1], 0, 1e-5)
    assert coordinates.pull_back(point[None], slope[None])[0] == close(optimize.approx_fprime(point, log_density), 1e-4)
