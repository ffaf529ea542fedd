import json

from empiricaldist import Pmf

belief = Pmf([0.5, 0.25, 0.25], ["A", "B", "C"])
belief *= [0.5, 0.6, 0.9]
belief.normalize()
print(json.dumps(belief.tolist()))
