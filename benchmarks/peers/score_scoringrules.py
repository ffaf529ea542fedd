import json
import sys

import numpy as np
import pandas as pd
import scoringrules as sr

table = pd.read_csv(sys.argv[1])
outcomes = list(table.columns[:-1])
p = table[outcomes].to_numpy()
happened = pd.Categorical(table["saw"], outcomes).codes
hits = np.eye(len(outcomes))[happened]
log_score = -np.log(p[np.arange(len(p)), happened]).mean()
brier = sr.brier_score(hits, p).sum(axis=1).mean()
rps = sr.rps_score(hits, p, onehot=True).mean() / (len(outcomes) - 1)
print(json.dumps([log_score, brier, rps]))
