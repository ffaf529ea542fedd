import json
import sys

import bambi as bmb
import pandas as pd
from scipy.special import expit

model = bmb.Model("y ~ x0 + x1", pd.read_csv(sys.argv[1]), family="bernoulli")
draws = model.fit(chains=2, cores=2, random_seed=1, progressbar=False, compute_convergence_checks=False).posterior
print(json.dumps([float(expit(draws["Intercept"] + draws["x0"] + draws["x1"]).mean())]))
