import sys

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import stats

training, cases = pd.read_csv(sys.argv[1]), pd.read_csv(sys.argv[2])
predictors = [name for name in training if name != "y"]
fit = sm.OLS(training["y"], sm.add_constant(training[predictors])).fit()
prediction = fit.get_prediction(sm.add_constant(cases[predictors]))
cuts = np.array([0, 0.5, 1.5, 2.5, 3.5, 4])
cdf = stats.t.cdf(cuts, fit.df_resid, prediction.predicted_mean[:, None], prediction.se_obs[:, None])
cases[["0", "1", "2", "3", "4"]] = np.diff(cdf)
cases["leakage_below"], cases["leakage_above"] = cdf[:, 0], 1 - cdf[:, -1]
cases.to_csv(sys.stdout, index=False)
