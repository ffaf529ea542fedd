"""All steps at once in numpy, then a JSON line for each."""

import json
import sys

import numpy as np

with open(sys.argv[1]) as file:
    flips = file.read().split()
table = np.array([[0.5, 0.5], [0.6, 0.4], [0.9, 0.1]])
codes = np.array([flip == "T" for flip in flips], int)
logs = np.log([0.5, 0.25, 0.25]) + np.log(table.T)[codes].cumsum(axis=0)
posterior = np.exp(logs - logs.max(axis=1, keepdims=True))
posterior /= posterior.sum(axis=1, keepdims=True)
predictive = posterior @ table
totals = np.vstack([[0.625, 0.375], predictive[:-1]])[np.arange(len(codes)), codes]
rows = zip(flips, totals.tolist(), posterior.tolist(), predictive.tolist(), strict=True)
for n, (flip, total, (a, b, c), (heads, tails)) in enumerate(rows, 1):
    step = {"n": n, "datum": flip, "total": total, "posterior": {"A": a, "B": b, "C": c}}
    step["posterior_predictive"] = {"H": heads, "T": tails}
    sys.stdout.write(json.dumps(step) + "\n")
