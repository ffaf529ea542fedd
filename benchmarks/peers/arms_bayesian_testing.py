import json
import sys

import pandas as pd
from bayesian_testing.experiments import BinaryDataTest

table = pd.read_csv(sys.argv[1], usecols=["arm", "bought"], dtype={"arm": "category", "bought": "int8"})
test = BinaryDataTest()
for arm, (total, positives) in table.groupby("arm", observed=True)["bought"].agg(["size", "sum"]).iterrows():
    test.add_variant_data_agg(arm, totals=int(total), positives=int(positives), a_prior=1, b_prior=1)
print(json.dumps([each["prob_being_best"] for each in test.evaluate(seed=1)]))
