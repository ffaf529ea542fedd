"""What an editor shows for each key of a spec, by the mapping that the key is in."""

SPEC = {
    "$schema": "Where an editor finds this schema; bayes ignores it.",
    "version": "The version of the spec format, which is 1.",
    "title": "A heading for the spec, as free text.",
    "description": "Notes on the spec, as free text.",
    "hypotheses": "The named hypotheses: a mapping by name, or a list of names or of mappings that each have a name.",
    "parameters": "Numbers by name: each fixed, a formula of others, continuous with a prior, or among listed values.",
    "outcomes": "What can be observed, in order; it may be left out if some row names them all.",
    "experiments": "In place of outcomes, the outcomes of each experiment, or [] if its likelihood is a family.",
    "likelihood": "A row or family that names parameters, or a dirichlet's name; with experiments, one for each.",
    "evidence": "For each named datum, how likely it is on any scale: under every hypothesis, or as a formula.",
    "repeatable": "Whether running an experiment again gives a fresh result: true, false or a list of those that do.",
    "levels": "The values of a scale, such as [0, 0.5, ..., 4], cut at their midpoints; a mapping goes by experiment.",
    "cuts": "The rising edges of the bins to predict, which may include -inf and inf; a mapping goes by experiment.",
    "leakage": "Probability past the outer edges: keep it apart (the default), fold it into the end bins, or truncate.",
    "decision": "What each action loses or gains, and what experiments cost.",
    "data": "Earlier observations in order, such as [H, T, T] or HTT.",
    "counts": "Earlier observations as counts, such as {H: 140, T: 110}, or by experiment {old: {buy: 41}}.",
    "data_file": "A file of earlier data: a path from the spec's folder, or a sample such as example:students.csv.",
    "column": "The data file's column of observations.",
    "count_column": "The column that says how many times each row was seen, or none.",
    "encoding": "The data file's encoding, such as cp1252, if it is not UTF-8.",
    "decimal": "The data file's decimal mark, point or comma, where its numbers leave doubt.",
    "header": "Whether the data file has a header; without one its columns are 1, 2 and so on.",
    "skip": "How many rows to leave out under the header.",
    "missing": "A further mark of a missing value, such as -999, or a list of them.",
    "sheet": "The sheet to read, if several in the workbook have the columns.",
    "categories": "Columns to take as categories exactly as typed, even if they look like numbers or are NA.",
    "model": "The regression: linear, logistic, ordinal, multinomial, poisson or negative_binomial.",
    "exposure": "For a model of counts, the column of times or sizes that they are in proportion to.",
    "outcome": "The column that the model predicts.",
    "predictors": "For a model, columns or formulas of them. For a likelihood, the columns that its formulas name.",
    "censored": "A formula of a file's columns, such as status == 0; where it holds, the true value is greater.",
    "by": "The column that names each row's group; each group has its own hypotheses and parameters.",
    "shared": "With by, the parameters that all groups have in common; a prior that names them pools the groups.",
    "transition": "How the true hypothesis changes after each observation: a row for each, over the hypotheses.",
    "state": "With transition, where a saved spec left off.",
    "approximation": "For a linear model, normal gives a narrower predictive that reproduces a published recipe.",
}
HYPOTHESIS = {
    "name": "The name of this hypothesis.",
    "prior": "Its probability before any data, such as 0.6, 3/5 or 60%; the priors add up to 1.",
    "weight": "In place of prior, its share on any scale, 0 or more; with neither, all are equally likely.",
    "likelihood": "A row of probabilities by outcome, or a family; with experiments, one for each by name.",
    "parameters": "Its own parameters, written as the top-level ones are.",
    "title": "A heading for this hypothesis, as free text.",
    "description": "Notes on this hypothesis, as free text.",
}
PARAMETER = {
    "grid": "Evenly spaced values; with no grid and no values the parameter is continuous.",
    "values": "In place of grid, the numbers that the parameter may take, each once.",
    "prior": "A family, or a probability for each value in order; with no prior and no weight it is flat.",
    "weight": "In place of prior, a share on any scale: a formula in its own name, or one for each value in order.",
    "from": "The least value that it can take; its prior is cut off there.",
    "to": "The greatest value that it can take; its prior is cut off there.",
    "title": "A heading for this parameter, as free text.",
    "description": "Notes on this parameter, as free text.",
}
GRID = {
    "from": "The least value, which is included.",
    "to": "The greatest value, which is included.",
    "points": "How many values there are, 2 or more.",
    "step": "In place of points, the gap between values, which must land on the greatest.",
}
DECISION = {
    "loss": "For each action, what it loses under every hypothesis or outcome.",
    "payoff": "In place of loss, what each action gains under every hypothesis or outcome.",
    "depends_on": "What the amounts go by: the hypothesis (the default, without a model) or the next outcome.",
    "experiment": "With depends_on: outcome, whose next outcome it is, where the labels do not show that.",
    "costs": "The price of each experiment, in the units of the loss or payoff; an unnamed one is called next.",
}
FAMILY = {"family": "The name of a distribution, whose arguments go beside it."}
STATE = {
    "observations": "How many there have been.",
    "log_posterior": "The natural logarithm of each hypothesis's probability, at the time of the last one.",
    "log_evidence": "The natural logarithm of the probability of them all.",
}
URN = {
    "family": "Things that are drawn and not put back; it takes counts.",
    "counts": "How many there are of each outcome at the start, such as {red: 3, blue: 7}.",
}
RESTATED = {
    "mean": "The mean, with sd or concentration in place of the family's own arguments.",
    "sd": "The standard deviation, with mean in place of the family's own arguments.",
    "mode": "The most probable value, with concentration in place of a and b.",
    "concentration": "a + b, with mean or mode.",
    "variance": "In place of sd, its square.",
    "quantiles": "In place of the family's own arguments, two values by their levels: {50%: 0.55, 90%: 0.8}.",
}
DIRICHLET = {
    "family": "Unknown shares of several outcomes; it takes counts (two or more, each above 0), and no grid or values.",
    "counts": "A prior count above 0 for each of two or more outcomes, such as {red: 1, blue: 1}.",
}

# What each family describes, and its arguments. Their ranges are added from the family itself.
FAMILIES = {
    "binomial": (
        "The successes in a fixed number of trials",
        {"trials": "The number of trials", "p": "The chance of success in each trial"},
    ),
    "bernoulli": ("One trial, whose data may be 1 or 0, true or false, yes or no", {"p": "The chance of a 1"}),
    "poisson": ("A count of events that happen at a steady rate", {"rate": "The mean count"}),
    "geometric": ("The failures before the first success", {"p": "The chance of success in each trial"}),
    "negative_binomial": (
        "The failures before a number of successes",
        {"successes": "The number of successes waited for", "p": "The chance of success in each trial"},
    ),
    "discrete_uniform": (
        "Equally likely whole numbers, with both ends included",
        {"low": "The least value", "high": "The greatest value"},
    ),
    "hypergeometric": (
        "The marked items among draws without replacement",
        {"population": "The number of items", "marked": "How many are marked", "draws": "How many are drawn"},
    ),
    "normal": ("A bell-shaped measurement", {"mean": "The mean", "sd": "The standard deviation"}),
    "student_t": (
        "A bell-shaped measurement with heavy tails",
        {"center": "The median", "scale": "The spread", "df": "The degrees of freedom"},
    ),
    "exponential": ("The wait for an event that happens at a steady rate", {"rate": "One over the mean"}),
    "gamma": ("A positive measurement with mean shape / rate", {"shape": "The shape", "rate": "One over the scale"}),
    "beta": ("A proportion with mean a / (a + b)", {"a": "The weight towards 1", "b": "The weight towards 0"}),
    "uniform": ("A measurement spread evenly between two ends", {"low": "The lower end", "high": "The upper end"}),
    "lognormal": (
        "A positive measurement whose logarithm is normal",
        {"log_mean": "The mean of the logarithm", "log_sd": "The standard deviation of the logarithm"},
    ),
    "weibull": (
        "A lifetime whose risk rises or falls with age",
        {"shape": "Above 1 if it rises", "scale": "The spread"},
    ),
    "power_law": ("A prior proportional to value^-exponent", {"exponent": "How fast the prior falls"}),
}
