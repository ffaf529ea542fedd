import json

import lea

coin = lea.pmf({"A": 0.5, "B": 0.25, "C": 0.25})
heads = coin.switch({"A": lea.event(0.5), "B": lea.event(0.6), "C": lea.event(0.9)})
posterior = coin.given(heads)
print(json.dumps([posterior.p(name) for name in "ABC"]))
