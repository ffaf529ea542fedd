import numpy as np
from conftest import close, spec
from scipy import stats

OIL = """
experiments: {survey: [pass, fail]}
hypotheses:
  high: {prior: 0.35, likelihood: {survey: {pass: 0.95}}}
  medium: {prior: 0.45, likelihood: {survey: {pass: 0.7}}}
  low: {prior: 0.2, likelihood: {survey: {pass: 0.15}}}
decision:
  payoff: {buy: {high: 1250, medium: 630, low: 0}, decline: {high: 350, medium: 350, low: 350}}
  costs: {survey: 30}
"""


def test_an_oil_field(bayes):
    """Rodriguez Sanchez, Introduction to Decision Theory, part I (2025)."""
    found = bayes.json("decide", spec(OIL))
    assert (found["actions"]["buy"], found["best"], found["perfect_information"]) == (721, "buy", 70)
    assert found["experiments"]["survey"]["net"] == -24.05
    assert found["experiments"]["survey"]["results"]["fail"]["best_actions"] == ["decline"]


def test_the_most_informative_test_is_not_worth_paying_for(bayes):
    arguments = ("decide", "example:next_test", "-d", "exam=abnormal")
    found = bayes.json(*arguments)["experiments"]
    assert (found["exam"]["repeat"], found["scan"]["repeat"]) == (True, False)
    given_truth = (stats.entropy([0.75, 0.25], base=2) + stats.entropy([0.01, 0.99], base=2)) / 2
    assert found["scan"]["information_bits"] == close(stats.entropy([0.38, 0.62], base=2) - given_truth)
    assert (found["scan"]["value"], found["blood"]["value"]) == (0, close(0.3 * 20 - 0.01 * 90))
    assert "The most informative is scan, but none" in " ".join(bayes.text(*arguments).split())


def test_a_loss_on_the_next_outcome(bayes):
    found = bayes.json("decide", "example:ship_or_inspect", "--counts", "good=47,faulty=3")
    assert (found["actions"]["ship"], found["perfect_information"]) == (close(80 * 4 / 70), close(75 * 4 / 70))
    assert found["experiments"]["next"]["value"] == close(4 / 70 * (80 * 5 / 71 - 5))


def test_ties_are_kept_in_both_arithmetics(bayes):
    rows = "{a: {likelihood: {family: normal, mean: -0.3, sd: 1}}, b: {likelihood: {family: normal, mean: 0.5, sd: 1}}}"
    spec(f"hypotheses: {rows}\ncuts: [-inf, 0, inf]\ndecision: {{loss: {{x: {{a: 0, b: 1}}, y: {{a: 1, b: 0}}}}}}")
    assert bayes.json("decide", "spec.yaml")["best_actions"] == ["x", "y"]
    assert bayes.json("decide", "spec.yaml", "-d", 0.1)["best_actions"] == ["x", "y"]


def test_a_measurement_is_valued_by_its_bins(bayes):
    model = "parameters: {m: {prior: {family: normal, mean: 0, sd: 1}}}\nlikelihood: {family: normal, mean: m, sd: 1}\n"
    assert "cuts" in bayes.error("decide", spec(model))
    loss = "{up: {'[-inf, 0)': 1, '[0, inf)': 0}, down: {'[-inf, 0)': 0, '[0, inf)': 1}}"
    spec(model + f"cuts: [-inf, 0, inf]\ndecision: {{depends_on: outcome, loss: {loss}}}")
    # Two draws have correlation 1/2, so by Sheppard's formula their signs agree two times in three.
    assert bayes.json("decide", "spec.yaml")["experiments"]["next"]["value"] == close(np.arcsin(0.5) / np.pi)


def test_what_has_no_meaning_is_refused(bayes):
    beta = "outcomes: [H, T]\nparameters: {p: {prior: {family: beta, a: 1, b: 1}}}\nlikelihood: {H: p}\n"
    assert "depends_on: outcome" in bayes.error("decide", spec(beta + "decision: {loss: {go: {H: 1, T: 0}}}"))
    assert "no payoff for low" in bayes.error("decide", spec(OIL.replace(", low: 0}", "}")))
    leaky = bayes.text("example", "linear") + "decision: {loss: {admit: {0: 9, 1: 4, 2: 0, 3: 0, 4: 0}}}"
    case = ("--at", "sat=900,hgpa=2")
    assert "leakage: fold" in bayes.error("decide", spec(leaky), *case)
    p = bayes.prediction("spec.yaml", *case, "--leakage", "fold")["probabilities"]
    assert bayes.json("decide", "spec.yaml", *case, "--leakage", "fold")["actions"]["admit"] == close(
        9 * p["0"] + 4 * p["1"]
    )
