"""Each pair of mechanisms, in each verb, gives the answer of a plain enumeration. REFUSED lists all that do not."""

from itertools import combinations

import numpy as np
import pytest
from conftest import close, spec, values, write
from scipy import stats

MECHANISMS = (
    "continuous",
    "formula",
    "rivals",
    "predictor",
    "groups",
    "pooled",
    "transition",
    "weights",
    "censored",
    "resumed",
)
# Mechanisms and verbs that do not go together, and words of the message that says so.
REFUSED = {
    "transition continuous": "transition needs named hypotheses",
    "transition rivals": "transition needs named hypotheses",
    "transition predictor": "transition needs named hypotheses",
    "transition weights": "counts have no order",
    "transition pooled": "cannot be shared",
    "rivals pooled": "cannot be shared",
    "score pooled": "are not scored",
    "score weights": "no order",
    "score censored": "is a range",
}
# The successes in three trials, the predictor, the group, how often it was seen, and whether there were more.
ROWS = [(2, 1, "a", 2, 0), (0, 2, "b", 1, 1), (1, 3, "a", 3, 1), (3, 1, "b", 2, 0), (1, 2, "a", 1, 0)]
LISTED = np.array([0.2, 0.5, 0.7])
TRANSITION = np.array([[0.8, 0.1, 0.1], [0.2, 0.7, 0.1], [0, 0.4, 0.6]])
LOSS = {"go": [9, 4, 1, 0], "stay": [0, 2, 5, 6]}


def spec_of(uses):
    chance = "(1/10 + 4/5 * p)" if "formula" in uses else "p"
    chance += "^x" if "predictor" in uses else ""
    p = {"prior": "beta(m, 3)"} | ({} if "continuous" in uses else {"values": LISTED.tolist()})
    document = {
        "parameters": {"m": {"values": [2, 6]} if "pooled" in uses else 2, "p": p},
        "likelihood": f"binomial(3, {chance})",
        "decision": {"depends_on": "outcome", "loss": {name: dict(enumerate(row)) for name, row in LOSS.items()}},
    }
    if "transition" in uses:
        document["hypotheses"] = {
            name: {"weight": float(weight), "parameters": {"p": float(value)}}
            for name, weight, value in zip("ABC", stats.beta.pdf(LISTED, 2, 3), LISTED, strict=True)
        }
        document["transition"] = {
            name: dict(zip("ABC", row, strict=True)) for name, row in zip("ABC", TRANSITION.tolist(), strict=True)
        }
        if uses & {"continuous", "rivals", "pooled"}:
            document["hypotheses"]["C"]["parameters"]["p"] = p
        del document["parameters"]["p"]
    elif "rivals" in uses:
        free = {"p": document["parameters"].pop("p")}
        document["hypotheses"] = {"fair": {"parameters": {"p": 0.5}}, "free": {"parameters": free}}
    keys = {
        "predictor": {"predictors": ["x"]},
        "groups": {"by": "group"},
        "pooled": {"by": "group", "shared": ["m"]},
        "weights": {"count_column": "times"},
        "censored": {"censored": "more"},
    }
    for mechanism in uses:
        document |= keys.get(mechanism, {})
    return document | {"column": "k"}


def likelihoods(uses, p, x):
    chance = 0.1 + 0.8 * p if "formula" in uses else p
    return stats.binom.pmf(np.arange(4)[:, None], 3, chance ** (x if "predictor" in uses else 1))


def prior_of(uses, m):
    nodes, widths = np.polynomial.legendre.leggauss(80)
    p, widths = ((nodes + 1) / 2, widths) if "continuous" in uses else (LISTED, 1)
    prior = stats.beta.pdf(p, m, 3) * widths
    prior /= prior.sum()
    return (np.append(p, 0.5), np.append(prior / 2, 0.5)) if "rivals" in uses else (p, prior)


def one_group(uses, m, rows):
    """The probability of its rows, and of those with each next result at x=2."""
    p, joint = prior_of(uses, m)
    for k, x, _, times, more in rows:
        table = likelihoods(uses, p, x)
        likelihood = table[k + 1 :].sum(axis=0) if more and "censored" in uses else table[k]
        for _ in range(times if "weights" in uses else 1):
            joint = joint * likelihood @ TRANSITION if "transition" in uses else joint * likelihood
    return joint.sum(), likelihoods(uses, p, 2) @ joint


def enumerated(uses, rows):
    """The log evidence, and the predictive of the first group."""
    ours = [row for row in rows if row[2] == "a" or not uses & {"groups", "pooled"}]
    others = [row for row in rows if row not in ours]
    shared = [2, 6] if "pooled" in uses else [2]
    joint = np.mean([one_group(uses, m, ours)[1] * one_group(uses, m, others)[0] for m in shared], axis=0)
    return np.log(joint.sum()), joint / joint.sum()


def table(name, rows):
    return write(name, "k,x,group,times,more\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def assert_drawn_from_the_truth(uses, answer):
    truth = answer["truth"]["groups"]["a"] if "groups" in answer["truth"] else answer["truth"]
    drawn = [row for row in answer["data"] if not isinstance(row, dict) or row.get("group", "a") == "a"]
    drawn = [int(row["k"] if isinstance(row, dict) else row) for row in drawn]
    if "transition" in uses:
        p = LISTED[["ABC".index(name) for name in truth["path"]]]
    else:
        p = np.array([0.5 if truth.get("hypothesis") == "fair" else truth["parameters"]["p"]])
    assert np.bincount(drawn, minlength=4) / 4000 == close(likelihoods(uses, p, 2).mean(axis=1), within=0.03)


@pytest.mark.parametrize("verb", ["update", "predict", "decide", "score", "simulate"])
@pytest.mark.parametrize("pair", list(combinations(MECHANISMS, 2)), ids="-".join)
def test_a_pair_is_right_or_says_why_not(bayes, pair, verb):
    uses = set(pair)
    model, saved = spec(spec_of(uses)), 2 if "resumed" in uses else 0
    if saved:
        first = table("first.csv", ROWS[:saved])
        model = write("saved.yaml", bayes.text("update", model, "--data-file", first, "--format", "spec"))
    command = [verb, model, "--data-file", table("rows.csv", ROWS[saved:])]
    command += ["--at", "x=2"] if "predictor" in uses and verb != "score" else []
    if reasons := [words for together, words in REFUSED.items() if set(together.split()) <= uses | {verb}]:
        error = bayes.error(*command)
        assert any(words in error for words in reasons), error
        return

    log_evidence, predictive = enumerated(uses, ROWS)
    answer = bayes.json(*command, *(["-n", 4000, "--seed", 1] if verb == "simulate" else []))
    ours = answer["groups"]["a"] if "groups" in answer else answer
    if verb == "update":
        assert answer["log_evidence"] == close(log_evidence, 1e-6)
        assert values(ours["posterior_predictive"]) == close(predictive, 1e-6)
    elif verb == "predict":
        assert values(answer["predictions"][0]["probabilities"]) == close(predictive, 1e-6)
    elif verb == "decide":
        assert values(ours["actions"]) == close([predictive @ row for row in LOSS.values()], 1e-6)
    elif verb == "score":
        [scored] = answer["models"]
        assert scored["log_score"] * scored["n"] == close(enumerated(uses, ROWS[:saved])[0] - log_evidence, 1e-6)
    else:
        assert_drawn_from_the_truth(uses, answer)
