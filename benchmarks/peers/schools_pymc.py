import json
import sys

import numpy as np
import pymc as pm

y, se = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, usecols=(1, 2)).T
with pm.Model():
    mu, tau = pm.Normal("mu", 0, 10), pm.HalfNormal("tau", 10)
    theta = pm.Deterministic("theta", mu + tau * pm.Normal("z", shape=8))
    pm.Normal("y", theta, se, observed=y)
    draws = pm.sample(chains=2, cores=2, random_seed=1, progressbar=False, compute_convergence_checks=False).posterior
print(json.dumps([float(draws["mu"].mean()), float(draws["tau"].mean()), float(draws["theta"][..., 0].mean())]))
