"""Models with predictors, against textbook formulas, quadrature and a plain Metropolis sampler."""

import csv
import io
from functools import cache, partial

import numpy as np
import pytest
from conftest import close, spec, values, write
from scipy import linalg, special, stats

from bayescli.data.samples import sample
from bayescli.engine.beliefs.regression import sampled, samplers
from bayescli.engine.beliefs.regression.linear import Linear

STUDENTS = np.loadtxt(sample("students.csv"), delimiter=",", skiprows=1)[:, 1:]
CUTS = [0, 0.5, 1.5, 2.5, 3.5, 4]


def table(x, y, name="rows.csv"):
    header = ",".join([*(f"x{i}" for i in range(x.shape[1])), "y"])
    np.savetxt(name, np.column_stack([x, y]), "%.10g", ",", header=header, comments="")
    return name


def model(kind, columns, levels, **more):
    predictors = [f"x{i}" for i in range(columns)]
    return spec({"model": kind, "outcome": "y", "predictors": predictors, "levels": list(range(levels))} | more)


def predict(bayes, kind, x, y, levels, cases):
    options = ("--data-file", table(x, y), "--cases", table(cases, cases[:, 0] * 0, "cases.csv"))
    found = bayes.json("predict", model(kind, x.shape[1], levels), *options)["predictions"]
    return np.array([values(each["probabilities"]) for each in found])


def student_t(x, y, case):
    design, case = np.column_stack([np.ones(len(x)), x]), np.append(1, case)
    slopes, [rss], *_ = np.linalg.lstsq(design, y, rcond=None)
    df, leverage = len(x) - len(case), case @ np.linalg.solve(design.T @ design, case)
    return stats.t(df, case @ slopes, np.sqrt(rss / df * (1 + leverage)))


def test_linear_predictive(bayes):
    oracle = student_t(STUDENTS[:, :2], STUDENTS[:, 2], [400, 1])
    found = bayes.prediction("example:linear", "--at", "hgpa=1, SAT=400")
    assert values(found["probabilities"]) == close(np.diff(oracle.cdf(CUTS)).tolist(), 1e-9)
    assert (found["leakage"]["below"], found["leakage"]["above"]) == (close(oracle.cdf(0)), close(oracle.sf(4), 1e-9))
    assert found["interval"] == close(list(oracle.interval(0.9)))
    normal = bayes.prediction(spec(bayes.text("example", "linear") + "approximation: normal"), "--at", "sat=400,hgpa=1")
    sd = oracle.args[2] * np.sqrt(117 / 120)
    assert values(normal["probabilities"]) == close(np.diff(stats.norm(oracle.mean(), sd).cdf(CUTS)).tolist(), 1e-9)


def test_linear_coefficients(bayes):
    x, y = STUDENTS[:, :1], STUDENTS[:, 2]
    intercept, slope, _ = bayes.json("update", model("linear", 1, 5), "--data-file", table(x, y))["coefficients"]
    oracle = stats.linregress(x[:, 0], y)
    assert slope["interval"] == close(list(stats.t(118, oracle.slope, oracle.stderr).interval(0.9)), 1e-8)
    assert intercept["interval"] == close(
        list(stats.t(118, oracle.intercept, oracle.intercept_stderr).interval(0.9)), 1e-8
    )


def test_linear_leave_one_out_is_refitting(bayes):
    x, y = STUDENTS[:, :2], STUDENTS[:, 2]
    level = np.floor(y + 0.5).astype(int)
    cdfs = np.array([student_t(np.delete(x, i, 0), np.delete(y, i), x[i]).cdf(CUTS) for i in range(120)])
    p, hits = np.diff(cdfs), np.eye(5)[level]
    found = bayes.json("score", "example:linear", "--loo")["models"][0]
    assert found["log_score"] == close(-np.log(p[hits == 1]).mean())
    assert found["brier"] == close((((p - hits) ** 2).sum(axis=1) + cdfs[:, 0] ** 2 + (1 - cdfs[:, -1]) ** 2).mean())
    assert found["rps"] == close(((cdfs[:, 1:-1] - hits.cumsum(axis=1)[:, :-1]) ** 2).mean())
    baseline = -np.log(np.bincount(level)[level] / (119 + 5)).mean()
    assert found["skill"]["log_score"] == close(1 - found["log_score"] / baseline)


def level_chances(kind, theta, z, levels):
    """The model as the docs state it, by draw, case and level."""
    if kind == "ordinal":
        cuts, eta = np.sort(theta[:, : levels - 1]), theta[:, levels - 1 :] @ z.T
        return np.diff(special.ndtr(cuts[:, None] - eta[:, :, None]), prepend=0, append=1)
    blocks = theta.reshape(len(theta), -1, levels - 1) @ linalg.helmert(levels)
    return special.softmax(blocks[:, :1] + z @ blocks[:, 1:], axis=2)


@cache
def log_stretch(size):
    """Lengths of a standard normal vector, and the log of the factor to the same quantile of Student's t."""
    lengths = np.linspace(0.01, 8, 2000)
    share = stats.beta.ppf(stats.chi.sf(lengths, size), 1.5, size / 2)
    return lengths, np.log(np.sqrt(3 * (1 / share - 1)) / lengths)


def from_normals(kind, normals, z, y, levels):
    """The prior as the docs state it. Each Student-t vector is made from standard normals, by rescaling its length."""

    def student_t(white):
        length = np.linalg.norm(white, axis=-1, keepdims=True)
        return white * np.exp(np.interp(length, *log_stretch(white.shape[-1])))

    counts = (z != 0).sum(axis=0)
    most = 10 * np.bincount(y, minlength=levels).min()
    breadth, breadths = (np.clip(np.sqrt(np.minimum(rows, most) / 25), 1, 4) for rows in (len(z), counts))
    slopes = student_t(normals[:, levels - 1 :].reshape(len(normals), z.shape[1], -1)) * 2.5 * breadths[:, None]
    base = 1 if kind == "ordinal" else 2.5
    scale = np.sqrt((base * breadth) ** 2 + (slopes**2).mean(axis=2) @ counts / len(z))
    return np.hstack([student_t(normals[:, : levels - 1]) * scale[:, None], slopes.reshape(len(normals), -1)])


def posterior_of(kind, x, y, levels, cases):
    """The number of parameters, then three functions: of standard normals, the parameters; of those, the rest."""
    z, new = ((each - np.median(x, axis=0)) / stats.iqr(x, axis=0) * 1.349 for each in (x, cases))
    size = levels - 1 + x.shape[1] * (1 if kind == "ordinal" else levels - 1)

    def log_likelihood(theta):
        return np.log(level_chances(kind, theta, z, levels)[:, np.arange(len(y)), y] + 1e-300).sum(axis=1)

    parameters = partial(from_normals, kind, z=z, y=y, levels=levels)
    return size, parameters, log_likelihood, partial(level_chances, kind, z=new, levels=levels)


def by_prior_quadrature(kind, x, y, levels, cases):
    """Sobol points of the prior, then of a wide normal about those the likelihood favours: for few rows."""
    size, parameters, log_likelihood, chances = posterior_of(kind, x, y, levels, cases)
    centre, factor = np.zeros(size), np.eye(size)
    for points in (2**15, 2 ** (14 + size)):
        white = special.ndtri(stats.qmc.Sobol(size, seed=1).random(points))
        normals = centre + white @ factor.T
        theta = parameters(normals)
        logs = np.concatenate([log_likelihood(part) for part in np.split(theta, 32)])
        weights = special.softmax(logs + (white**2 - normals**2).sum(axis=1) / 2)
        centre, factor = weights @ normals, np.linalg.cholesky(2 * np.cov(normals.T, aweights=weights))
    return np.tensordot(weights, chances(theta), 1)


def by_metropolis(kind, x, y, levels, cases, steps):
    """Preconditioned Crank-Nicolson proposals about a Gaussian that the first third of the run fits."""
    size, parameters, log_likelihood, chances = posterior_of(kind, x, y, levels, cases)
    random = np.random.default_rng(1)
    centre, factor, turn = np.zeros(size), np.eye(size), 0.2
    white, total, visited = random.normal(size=(200, size)) * 0.1, 0, []

    def weigh(white):
        normals = centre + white @ factor.T
        return log_likelihood(parameters(normals)) - (normals**2).sum(axis=1) / 2 + (white**2).sum(axis=1) / 2

    logs = weigh(white)
    for step in range(steps):
        proposal = np.cos(turn) * white + np.sin(turn) * random.normal(size=white.shape)
        proposed = weigh(proposal)
        moved = np.log(random.random(len(white))) < proposed - logs
        white[moved], logs[moved] = proposal[moved], proposed[moved]
        normals = centre + white @ factor.T
        if step >= steps // 3:
            total += chances(parameters(normals)).mean(axis=0) / (steps - steps // 3)
            continue
        turn = min(turn * np.exp(moved.mean() - 0.3), 1.5)
        visited.append(normals)
        if step % 100 == 99:
            recent = np.vstack(visited[-80:])
            centre, factor = recent.mean(axis=0), np.linalg.cholesky(np.cov(recent.T) * 1.1)
            white = np.linalg.solve(factor, (normals - centre).T).T
            logs = weigh(white)
    return total


LINE = np.linspace(-1, 1, 15)[:, None]
HARD = {
    "15 rows": np.array([0, 0, 1, 0, 0, 1, 1, 2, 1, 0, 2, 1, 2, 2, 2]),
    "an empty level": np.array([0, 0, 0, 2, 0, 0, 2, 0, 2, 0, 2, 2, 2, 2, 2]),
    "perfect separation": np.repeat([0, 1, 2], 5),
}


@pytest.mark.parametrize("kind", ["ordinal", "multinomial"])
@pytest.mark.parametrize("name", HARD)
def test_hard_small_problems(bayes, monkeypatch, kind, name):
    cases = np.array([[-2], [-0.35], [0.9]])
    expected = by_prior_quadrature(kind, LINE, HARD[name], 3, cases)
    assert predict(bayes, kind, LINE, HARD[name], 3, cases) == close(expected, 0, 0.005)
    monkeypatch.setattr(sampled, "LEAST_EFFICIENCY", 2)
    assert predict(bayes, kind, LINE, HARD[name], 3, cases) == close(expected, 0, 0.005)


def test_sixty_parameters(bayes):
    random = np.random.default_rng(2)
    x = random.normal(size=(40, 11))
    y = np.clip(np.rint(2.5 + x[:, 0] + random.normal(size=40)), 0, 5).astype(int)
    cases = x[:3] / 2
    expected = by_metropolis("multinomial", x, y, 6, cases, 2400)
    assert predict(bayes, "multinomial", x, y, 6, cases) == close(expected, 0, 0.01)


def test_long_data_with_a_rare_group(bayes):
    """30,000 rows are thinned, and Laplace's approximation would be poor for the four in a group of their own."""
    random = np.random.default_rng(3)
    x = np.column_stack([random.normal(size=30_000), np.arange(30_000) < 4])
    y = ((x[:, 0] + random.normal(size=30_000) > 0) | (x[:, 1] == 1)).astype(int)
    rows = "".join(f"{a},{'rare' if b else 'usual'},{c}\n" for (a, b), c in zip(x, y, strict=True))
    options = ("--data-file", write("rows.csv", "x0,x1,y\n" + rows), "--at", "x0=-2,x1=rare")
    found = bayes.prediction(model("ordinal", 2, 2), *options)["probabilities"]["1"]
    # The usual rows fix the slope at 1, and the cut at their own coefficient. The rare group's is `shift` above that.
    shift, usual = np.linspace(-20, 200, 2201), np.linspace(-60, 60, 481)[:, None]
    prior = stats.t.pdf(usual, 3, scale=10) * stats.t.pdf(usual + shift, 3, scale=2.5)
    prior = (prior * stats.t.pdf(usual, 3, scale=np.sqrt(16 + 1 + usual**2))).sum(axis=0)
    weights = prior * special.ndtr(x[:4, :1] + shift).prod(axis=0)
    assert found == close(weights @ special.ndtr(shift - 2) / weights.sum(), 0, 0.005)


@pytest.mark.parametrize("kind", ["ordinal", "multinomial"])
def test_leave_one_out_is_refitting(bayes, kind):
    x, y = LINE**3, HARD["15 rows"]
    p = np.vstack([predict(bayes, kind, np.delete(x, i, 0), np.delete(y, i), 3, x[i : i + 1]) for i in range(15)])
    found = bayes.json("score", "spec.yaml", "--data-file", table(x, y), "--loo")["models"][0]
    assert found["log_score"] == close(-np.log(p[np.arange(15), y]).mean(), 0, 0.004)
    assert found["brier"] == close(((p - np.eye(3)[y]) ** 2).sum(axis=1).mean(), 0, 0.002)


def loo_and_refits(bayes, monkeypatch, fit, *options):
    """The leave-one-out scores, and the lines that were left out of a fit of their own."""
    fitted, original = [], fit.__init__

    def record(self, spec, rows):
        fitted.append(set(rows.line.tolist()))
        original(self, spec, rows)

    with monkeypatch.context() as patch:
        patch.setattr(fit, "__init__", record)
        found = bayes.json("score", *options, "--loo")["models"][0]
    return found, [line for lines in fitted[1:] for line in fitted[0] - lines]


def test_linear_leave_one_out_refits_a_row_with_all_the_leverage(bayes, monkeypatch):
    x, y = np.append(LINE, 1e7)[:, None], np.append(HARD["15 rows"], 1)
    cuts = [0, 0.5, 1.5, 2]
    p = [np.diff(student_t(np.delete(x, i, 0), np.delete(y, i), x[i]).cdf(cuts))[y[i]] for i in range(16)]
    found, refitted = loo_and_refits(bayes, monkeypatch, Linear, model("linear", 1, 3), "--data-file", table(x, y))
    assert refitted == [17]
    assert found["log_score"] == close(-np.log(p).mean(), 1e-6)


@pytest.mark.parametrize("kind", ["ordinal", "multinomial"])
def test_a_far_row_does_not_inform_its_own_prediction(bayes, monkeypatch, kind):
    """The other rows show no trend. With the far row the slope must be positive, which would make that row certain."""
    x, y = np.append(np.linspace(-1, 1, 9), 1e6)[:, None], np.array([0, 1, 0, 1, 1, 1, 0, 1, 0, 1])
    p = np.vstack([by_prior_quadrature(kind, np.delete(x, i, 0), np.delete(y, i), 2, x[i : i + 1]) for i in range(10)])
    options = (model(kind, 1, 2), "--data-file", table(x, y))
    found, refitted = loo_and_refits(bayes, monkeypatch, sampled.Sampled, *options)
    assert 11 in refitted
    assert len(refitted) < 10
    assert found["log_score"] == close(-np.log(p[np.arange(10), y]).mean(), 0, 0.004)


def test_hamiltonian_takes_over_the_cases_that_importance_sampling_leaves(bayes, monkeypatch):
    started = []

    def hamiltonian(posterior, coordinates):
        started.append(posterior)
        return samplers.Hamiltonian(posterior, coordinates)

    monkeypatch.setattr(sampled, "Hamiltonian", hamiltonian)
    monkeypatch.setattr(sampled, "LEAST_EFFICIENCY", 0)
    monkeypatch.setattr(samplers.Importance, "stages", 1)
    y, cases = HARD["15 rows"], np.array([[-0.35], [0.9]])
    expected = by_prior_quadrature("ordinal", LINE, y, 3, cases)
    assert predict(bayes, "ordinal", LINE, y, 3, cases) == close(expected, 0, 0.005)
    assert len(started) == 1
    monkeypatch.setattr(sampled.Sampled, "fallback", property(lambda self: self.sampler))
    assert "stated accuracy" in bayes.error("predict", "spec.yaml", "--data-file", "rows.csv", "--at", "x0=0")


def test_the_same_answer_in_any_order_and_company(bayes):
    x, y, cases = STUDENTS[:, :2], STUDENTS[:, 2], np.array([[900, 2], [1500, 4]])
    first = predict(bayes, "multinomial", x, y, 5, cases)
    assert predict(bayes, "multinomial", x[::-1], y[::-1], 5, cases[:1]) == close(first[:1], 1e-12)


def test_no_predictors_and_levels_that_are_words(bayes):
    spec("{model: ordinal, outcome: y, predictors: [], levels: [low, mid, high]}")
    found = bayes.prediction("spec.yaml", "--data-file", write("rows.csv", "y\nlow\nLOW\nhigh\n"))
    assert found["probabilities"] == close({"low": 3 / 6, "mid": 1 / 6, "high": 2 / 6})


def test_text_predictors(bayes):
    write("rows.csv", "x0,y\nnorth,1\nNorth ,2\nsouth,3\nsouth,3.5\nnorth,\n")
    options = (model("linear", 1, 5), "--data-file", "rows.csv")
    assert bayes.prediction(*options, "--at", "x0=SOUTH")["mean"] == close(3.25)
    assert bayes.json("update", *options)["skipped"] == 1
    assert "unknown category 'west'" in bayes.error("predict", *options, "--at", "x0=west")


@pytest.mark.parametrize(("kind", "gap"), [("linear", 0.5), ("ordinal", 2 * stats.norm.ppf(0.75))])
def test_a_category_is_reported_against_the_first(bayes, kind, gap):
    write("rows.csv", "x0,y\n" + "a,0\na,0\na,0\na,1\nb,0\nb,1\nb,1\nb,1\n" * 500)
    found = {
        each["name"]: each
        for each in bayes.json("update", model(kind, 1, 2), "--data-file", "rows.csv")["coefficients"]
    }
    assert found["x0=b vs a"]["estimate"] == close(gap, 0.005)
    assert np.ptp(found["x0=b vs a"]["interval"]) < 0.2


def test_cases_as_csv_can_be_joined_and_scored(bayes):
    write("cases.csv", 'name;sat;hgpa;model;cgpa\n"=A1; b";900;2,5;m;2\nc;;3;m;1\nd;1200;3;m;3\n')
    options = ("example:linear", "--cases", "cases.csv")
    text = bayes.text("predict", *options, "--format", "csv")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [(row["name"], row["hgpa"], row["predicted_model"]) for row in rows] == [
        ("'=A1; b", "2.5", "linear"),
        ("d", "3", "linear"),
    ]
    assert float(rows[1]["3"]) == close(
        np.diff(student_t(STUDENTS[:, :2], STUDENTS[:, 2], [1200, 3]).cdf([2.5, 3.5]))[0]
    )
    piped = bayes.json("score", "--forecasts", "-", "--column", "cgpa", stdin=text)["models"][0]
    direct = bayes.json("score", "example:linear", "--test", "cases.csv")["models"][0]
    assert all(piped[key] == close(direct[key]) for key in ("log_score", "brier", "rps", "leakage"))
    text = bayes.text(
        "predict", "example:linear", "--cases", write("b.csv", "id,sat,hgpa\n-1+A1,900,2\n-7,900,2\n"), "-f", "csv"
    )
    assert [line.split(",")[0] for line in text.splitlines()] == ["id", "'-1+A1", "-7"]


@pytest.mark.parametrize("kind", ["linear", "ordinal"])
@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("x0,xl,y\n1,2,1\n", "rows.csv:1: there is no column 'x1'"),
        ("x0,x1,y\n1,2,1\n2,1O,2\n3,5,2\n4,1,3\n", "rows.csv:3: in column 'x1', '1O' is not a number"),
        ("x0,x1,y\n1,2,1\n2,1,4.6\n", "rows.csv:3: in column 'y', 4.6 is off the scale"),
        ("x0,x1,y\n1,3,1\n2,5,2\n3,7,2\n4,9,3\n5,11,0\n", "'x0' and 'x1' are collinear"),
        ("x0,x1,y\n1,3,1\n2,3,2\n3,3,2\n4,3,3\n", "'x1' is constant"),
        ("x0,x1,y\n1,3,1\n", "too few rows"),
        ("x0,x1,y\n" + "1,north,1\n2,south,2\n" * 5 + "3,nort,1\n", "rows.csv:12: in column 'x1', 'nort' appears once"),
    ],
)
def test_bad_rows(bayes, kind, rows, words):
    assert words in bayes.error("update", model(kind, 2, 5), "--data-file", write("rows.csv", rows))


def test_rows_on_the_command_line_join_the_specs_own(bayes):
    arguments = ("update", "example:linear", "--data-file", "example:new_students.csv")
    assert bayes.json(*arguments)["observations"] == 180
    assert "120 rows of example:students.csv and 60" in bayes.run(*arguments).err


def test_just_past_the_end_counts_as_the_end(bayes):
    options = ("update", model("ordinal", 0, 3), "--data-file", write("rows.csv", "y\n0.5\n2.01\n1.49\n"))
    assert bayes.json(*options)["counts"] == {"0": 0, "1": 2, "2": 1}
    assert "rows.csv:3: 2.01 is just past" in bayes.run(*options).err
