"""A closed form's update, in the textbook's steps."""

from collections.abc import Mapping
from typing import Any

from bayescli.engine.numerics.probability import Number
from bayescli.lazy import np
from bayescli.results.mathematics import Expression, Math, joined_by, notation, over, power, symbol
from bayescli.results.parts import ClosedForm, Hyperparameters
from bayescli.spec.observations import Observations


def worked(
    form: ClosedForm, before: Hyperparameters | None, after: Hyperparameters, seen: Observations
) -> list[list[Expression]]:
    """In groups of lines. `seen` are the data about its parameter."""
    name, new = symbol(form.parameter), after.values
    if before is None or form.from_flat:
        return _flat(after, form)
    old = before.values
    if after.family == "normal":
        return _normal(old, new, seen, form)
    sums: list[Expression] = [
        (*_count(key, after), " = ", old[key], " + ", new[key] - old[key], " = ", new[key])
        for key in new
        if new[key] != old[key] or len(new) <= 8
    ]
    if after.is_dirichlet:
        total = sum(new.values())
        first, count = next(iter(new.items()))
        share, spread = count / total, count * (total - count) / (total**2 * (total + 1))
        mean = (f"mean of {first}", " = ", over(count, total), " = ", share)
        return [
            sums[:8],
            [mean, (f"variance of {first}", " = ", over((share, " × ", 1 - share), (total, " + 1")), " = ", spread)],
        ]

    kernel = _beta_kernel if after.family == "beta" else _gamma_kernel
    (a, b), (a0, b0) = new.values(), old.values()
    shift = int(after.family == "beta")
    product = (*kernel(name, a - a0, b - b0), " × ", *kernel(name, a0 - 1, b0 - shift))
    rule = [
        (
            notation(name, "data", letter="f"),
            " ∝ ",
            "likelihood",
            " × ",
            "prior",
            " ∝ ",
            *product,
            " = ",
            *kernel(name, a - 1, b - shift),
        )
    ]
    if after.family == "beta":
        mean = ("mean", " = ", over(a, (a, " + ", b)), " = ", a / (a + b))
        fraction = over((a, " × ", b), (power(a + b, 2), " × ", a + b + 1))
        variance = ("variance", " = ", fraction, " = ", a * b / ((a + b) ** 2 * (a + b + 1)))
    else:
        mean, variance = (
            ("mean", " = ", over(a, b), " = ", a / b),
            ("variance", " = ", over(a, power(b, 2)), " = ", a / b**2),
        )
    return [rule + sums, [mean, variance]]


def _count(key: str, known: Hyperparameters) -> Expression:
    return symbol(key) if known.family == "beta" else (key,)


def _beta_kernel(p: Expression, successes: Number, failures: Number) -> Expression:
    return (power(p, successes), " ", power(("(1 - ", *p, ")"), failures))


def _gamma_kernel(rate: Expression, events: Number, exposure: Any) -> Expression:
    return (power(rate, events), " ", power(symbol("e"), ("-", exposure, " ", *rate)))


def _normal(
    old: Mapping[str, Any], new: Mapping[str, Any], seen: Observations, form: ClosedForm
) -> list[list[Expression]]:
    prior, posterior = old["sd"] ** -2, new["sd"] ** -2
    data, sd = posterior - prior, form.known_sd
    steps: list[Expression] = [("prior precision", " = ", over(1, power(old["sd"], 2)), " = ", prior)]
    if sd is not None and len(seen.by_experiment()) == 1 and not seen.columns:
        x, times = seen.doubles()
        data, mean = seen.total / sd**2, float(np.average(x, weights=times))
        steps.append(("data precision", " = ", over(seen.total, power(sd, 2)), " = ", data))
    else:
        mean = (posterior * new["mean"] - prior * old["mean"]) / data
        steps.append(("data precision", " = ", "the sum of ", over(1, power("sd", 2)), " = ", data))
    steps.append(("posterior precision", " = ", prior, " + ", data, " = ", posterior))
    weights = prior / posterior, data / posterior
    average = [
        ("weight of the prior's mean", " = ", over(prior, posterior), " = ", weights[0]),
        ("weight of the data's mean", " = ", over(data, posterior), " = ", weights[1]),
        (
            "mean",
            " = ",
            weights[0],
            " × ",
            *_signed(old["mean"]),
            " + ",
            weights[1],
            " × ",
            *_signed(mean),
            " = ",
            new["mean"],
        ),
    ]
    return [steps, average, _spread(over(1, posterior), new["sd"] ** 2, sd)]


def _flat(after: Hyperparameters, form: ClosedForm) -> list[list[Expression]]:
    values = after.values
    if after.family == "normal":
        assert form.known_sd
        n = round((form.known_sd / values["sd"]) ** 2)
        spread = _spread(over(power(form.known_sd, 2), n), values["sd"] ** 2, form.known_sd)
        return [[("mean", " = ", "the data's mean", " = ", values["mean"])], spread]
    df, scale = round(values["df"]), values["scale"]
    n, s = df + 1, scale * (df + 1) ** 0.5
    lines: list[Expression] = [
        joined_by(", ", [(*symbol(key), " = ", value) for key, value in (("n", n), ("m", values["center"]), ("s", s))]),
        ("scale", " = ", over(s, Math("root", n)), " = ", scale),
        ("degrees of freedom", " = ", n, " - 1 = ", df),
    ]
    finite = ("variance", " = ", power(scale, 2), " × ", over(df, df - 2), " = ", scale**2 * df / max(df - 2, 1))
    return [lines, [finite if df > 2 else ("With fewer than 4 data the variance is infinite.",)]]


def _spread(formula: Math, variance: float, sd: Any) -> list[Expression]:
    lines: list[Expression] = [
        ("variance", " = ", formula, " = ", variance),
        ("sd", " = ", Math("root", variance), " = ", variance**0.5),
    ]
    if sd is not None:
        lines.append(
            ("variance of the next measurement", " = ", variance, " + ", power(sd, 2), " = ", variance + sd**2)
        )
    return lines


def _signed(value: Any) -> Expression:
    return ("(", value, ")") if value < 0 else (value,)
