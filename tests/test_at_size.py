"""Large problems take shortcuts. Each is checked here against the plain sum."""

import numpy as np
import pytest
from conftest import close, spec, values, write
from scipy import optimize, special, stats


def lines(name, data):
    return write(name, "".join(f"{each}\n" for each in data))


def plain_scores(forecasts, happened):
    hits = np.eye(forecasts.shape[1])[happened]
    ranked = (np.cumsum(forecasts - hits, axis=1)[:, :-1] ** 2).mean(axis=1)
    return np.array([-np.log(forecasts[hits > 0]), ((forecasts - hits) ** 2).sum(axis=1), ranked]).mean(axis=1)


def test_scores_over_many_outcomes(bayes):
    random, outcomes = np.random.default_rng(1), [f"w{k}" for k in range(300)]
    counts = random.multinomial(9700, np.full(300, 1 / 300), 3) + 1
    rows = {f"h{i}": {k: f"{n}/10000" for k, n in zip(outcomes, row, strict=True)} for i, row in enumerate(counts)}
    model = spec({"outcomes": outcomes, "hypotheses": {name: {"likelihood": row} for name, row in rows.items()}})
    happened = random.choice(300, 700, p=counts[1] / 10000)
    [found] = bayes.json("score", model, "--data-file", lines("words.txt", np.take(outcomes, happened)))["models"]

    logs = np.log(counts[:, happened].T)
    ours = plain_scores(special.softmax(np.cumsum(logs, axis=0) - logs, axis=1) @ counts / 10000, happened)
    hits = np.eye(300)[happened]
    before = np.cumsum(hits, axis=0) - hits + 1
    baseline = plain_scores(before / before.sum(axis=1, keepdims=True), happened)
    assert [found["log_score"], found["brier"], found["rps"]] == close(ours, 1e-9)
    assert values(found["skill"]) == close(1 - ours / baseline, 1e-7)


def test_counts_from_a_grid_of_two_parameters(bayes):
    grids = {"r": {"grid": {"from": 1, "to": 60, "step": 1}}, "p": {"grid": {"from": 0.1, "to": 1, "points": 91}}}
    model = spec({"parameters": grids, "likelihood": "negative_binomial(r, p)"})
    found = bayes.prediction(model, "-d", "18,31,12")
    family = stats.nbinom(np.arange(1, 61)[:, None, None], np.linspace(0.1, 1, 91)[:, None])
    posterior = family.pmf([18, 31, 12]).prod(axis=2, keepdims=True)
    for key, weights in (("probabilities", posterior / posterior.sum()), ("prior_probabilities", 1 / 60 / 91)):
        counts = np.array(list(found[key]), int)
        assert values(found[key]) == close((weights * family.pmf(counts)).sum(axis=(0, 1)), 1e-7, 1e-15)


@pytest.mark.parametrize("data", [[4, 6, 5.5], [-40, 45]])
def test_the_interval_of_a_measurement_on_a_fine_grid(bayes, data):
    grids = {"m": {"grid": {"from": -50, "to": 50, "points": 401}}, "s": {"grid": {"from": 1, "to": 90, "points": 179}}}
    found = bayes.prediction(spec({"parameters": grids, "likelihood": "normal(m, s)"}), f"--data={str(data)[1:-1]}")
    family = stats.norm(np.linspace(-50, 50, 401)[:, None], np.linspace(1, 90, 179))
    posterior = special.softmax(sum(family.logpdf(x) for x in data))
    ends = [optimize.brentq(lambda x, q=q: (posterior * family.cdf(x)).sum() - q, -999, 999) for q in (0.05, 0.95)]
    assert found["interval"] == close(ends, 1e-6)


def test_many_cases_are_the_same_document(bayes):
    rows = [f"{600 + k % 800},{1 + k % 7 / 3}" for k in range(1500)]
    many = bayes.json("predict", "example:linear", "--cases", lines("many.csv", ["sat,hgpa", *rows]))
    few = bayes.json("predict", "example:linear", "--cases", lines("few.csv", ["sat,hgpa", *rows[:900]]))
    assert len(many["predictions"]) == 1500 and many.keys() == few.keys()
    for ours, theirs in zip(many["predictions"], few["predictions"], strict=False):
        assert ours.keys() == theirs.keys() and ours["probabilities"] == close(theirs["probabilities"], 1e-12)


def test_a_label_is_found_among_many_experiments(bayes):
    experiments = {f"t{k}": [f"up{k}", "down"] for k in range(300)}
    rows = {name: {each: {"down": chance} for each in experiments} for name, chance in (("a", 0.2), ("b", 0.6))}
    model = spec({"experiments": experiments, "hypotheses": {name: {"likelihood": row} for name, row in rows.items()}})
    assert bayes.json("update", model, "-d", "up7,UP299,t4=down")["posterior"]["a"] == close(4 / 7)
    assert "t0" in bayes.error("update", model, "-d", "down")


@pytest.mark.parametrize("labels", [("no", "yes", "NA"), ("a", "aa", "ba"), ("é", "e", "ée")])
def test_a_long_log_of_few_labels_keeps_its_order(bayes, labels):
    outcomes = [label for label in labels if label != "NA"]
    likelihoods = np.array(
        [[0.5, 0.25, 0.25], [0.125, 0.375, 0.5]] if len(outcomes) == 3 else [[0.75, 0.25], [0.5, 0.5]]
    )
    rows = {name: dict(zip(outcomes, row, strict=True)) for name, row in zip("AB", likelihoods.tolist(), strict=True)}
    hypotheses = {name: {"likelihood": row} for name, row in rows.items()}
    model = spec({"hypotheses": hypotheses, "transition": {"A": {"A": 0.9, "B": 0.1}, "B": {"A": 0.3, "B": 0.7}}})
    data = np.random.default_rng(2).integers(3, size=200_000)
    found = bayes.json("update", model, "--data-file", lines("log.txt", np.take(labels, data)))

    columns, a, b, total = [*likelihoods.T.tolist(), [1, 1]], 0.5, 0.5, []
    for code in data.tolist():
        a, b = a * columns[code][0], b * columns[code][1]
        total.append(a + b)
        a, b = (0.9 * a + 0.3 * b) / total[-1], (0.1 * a + 0.7 * b) / total[-1]
    assert found["log_evidence"] == close(np.log(total).sum())
