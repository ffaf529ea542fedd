import json
import sys
from pathlib import Path

import numpy as np
from hmmlearn.hmm import CategoricalHMM

seen = (np.array(Path(sys.argv[1]).read_bytes().split()) == b"no").astype(int)[:, None]
model = CategoricalHMM(2, implementation="scaling")
model.startprob_, model.transmat_ = np.array([0.5, 0.5]), np.array([[0.7, 0.3], [0.3, 0.7]])
model.emissionprob_ = np.array([[0.9, 0.1], [0.2, 0.8]])
log_evidence, posteriors = model.score_samples(seen)
print(json.dumps([log_evidence, posteriors[-1, 0]]))
