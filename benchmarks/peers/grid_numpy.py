import json
from math import comb

import numpy as np

p = np.linspace(0, 1, 1_000_001)
with np.errstate(divide="ignore"):
    logs = 140 * np.log(p) + 110 * np.log1p(-p)
belief = np.exp(logs - logs.max())
belief /= belief.sum()
q = 1 - p
print(json.dumps([comb(20, k) * float(belief @ (p**k * q ** (20 - k))) for k in range(21)]))
