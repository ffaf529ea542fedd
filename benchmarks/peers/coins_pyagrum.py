import json

import pyagrum as gum

network = gum.fastBN("coin{A|B|C}->flip{H|T}")
network.cpt("coin").fillWith([0.5, 0.25, 0.25])
network.cpt("flip")[:] = [[0.5, 0.5], [0.6, 0.4], [0.9, 0.1]]
inference = gum.LazyPropagation(network)
inference.setEvidence({"flip": "H"})
print(json.dumps(inference.posterior("coin").tolist()))
