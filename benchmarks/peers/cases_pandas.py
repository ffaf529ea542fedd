import sys

import numpy as np
import pandas as pd

table = pd.read_csv(sys.argv[1])
ratio = table["exam"].map({"abnormal": 0.8 / 0.2, "normal": 0.2 / 0.8}).fillna(1)
ratio *= table["scan"].map({"positive": 0.95 / 0.02, "negative": 0.05 / 0.98}).fillna(1)
table["ill"] = ratio / (ratio + 9)
table["well"] = 9 / (ratio + 9)
table["best"] = np.where(10 * table["ill"] + 20 * table["well"] <= 100 * table["ill"], "treat", "wait")
table.to_csv(sys.stdout, index=False)
