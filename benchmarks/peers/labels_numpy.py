"""Counts in large blocks, then updates once in logs."""

import json
import sys
from collections import Counter

import numpy as np

counts = Counter()
with open(sys.argv[1], "rb") as file:
    while lines := file.read(1 << 20) + file.readline():
        counts.update(lines.split())
heads = np.array([0.5, 0.6, 0.9])
logs = np.log([0.5, 0.25, 0.25]) + counts[b"H"] * np.log(heads) + counts[b"T"] * np.log1p(-heads)
print(json.dumps((logs - np.logaddexp.reduce(logs)).tolist()))
