"""A binomial likelihood and a mixture of binomials, the way Think Bayes teaches it."""

import json

import numpy as np
from empiricaldist import Pmf
from scipy.stats import binom

p = np.linspace(0, 1, 1_000_001)
belief = Pmf(1.0, p)
belief *= binom.pmf(140, 250, p)
belief.normalize()
print(json.dumps([float((belief * binom.pmf(k, 20, p)).sum()) for k in range(21)]))
