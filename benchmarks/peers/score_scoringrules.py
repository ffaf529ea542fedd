import json
import sys

import numpy as np
import pandas as pd
import scoringrules as sr
from scipy.optimize import isotonic_regression

table = pd.read_csv(sys.argv[1])
outcomes = list(table.columns[:-1])
p = table[outcomes].to_numpy()
happened = pd.Categorical(table["saw"], outcomes).codes
hits = np.eye(len(outcomes))[happened]
log_score = -np.log(p[np.arange(len(p)), happened]).mean()
brier = sr.brier_score(hits, p).sum(axis=1).mean()
rps = sr.rps_score(hits, p, onehot=True).mean() / (len(outcomes) - 1)

miscalibration = []
for stated, hit in zip(p.T, hits.T, strict=True):
    groups = pd.Series(hit).groupby(stated).agg(["mean", "size"])
    fitted = isotonic_regression(groups["mean"], weights=groups["size"]).x
    miscalibration.append(np.mean((stated - hit) ** 2) - np.average(fitted * (1 - fitted), weights=groups["size"]))
print(json.dumps([log_score, brier, rps, *miscalibration]))
