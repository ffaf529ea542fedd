"""A closed form's update, in the textbook's steps."""

from collections.abc import Mapping
from typing import Any

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.numerics.probability import Number
from bayescli.engine.questions.learn import Learned
from bayescli.engine.rows import case_of
from bayescli.results.mathematics import Expression, Math, joined_by, notation, over, power, symbol
from bayescli.results.parts import ClosedForm, Hyperparameters
from bayescli.spec.observations import Observations, joined
from bayescli.spec.types import ExperimentName


def form_of(belief: Belief, rows: Observations) -> ClosedForm | None:
    """Of the one experiment that these are results of."""
    if rows.has_predictors and belief.hyperparameters():
        belief = belief.at(case_of(rows, 0))
    return belief.closed_form(rows.experiment[0] or "")


def worked_steps(
    learned: Learned, forms: Mapping[ExperimentName, ClosedForm | None]
) -> list[tuple[str, list[list[Expression]]]]:
    """For each parameter that moved in closed form: the rule in words, and the steps."""
    found, by_experiment = [], learned.seen.by_experiment()
    before, after = learned.before.hyperparameters(), learned.after.hyperparameters()
    for name, form in {form.parameter: form for form in forms.values() if form}.items():
        own = [rows for key, rows in by_experiment.items() if (each := forms[key]) and each.parameter == name]
        rule = f"Bayes' rule{f' for {name}' * (len(after) > 1 and not form.from_flat)}, in closed form. {form.rule}"
        rule += " One that is censored adds only its time." * any(rows.ranged for rows in own)
        earlier = form_of(learned.before, own[0])
        found.append((rule, _worked(form, earlier, before.get(name), after[name], joined(own))))
    return found


def _worked(
    form: ClosedForm,
    earlier: ClosedForm | None,
    before: Hyperparameters | None,
    after: Hyperparameters,
    seen: Observations,
) -> list[list[Expression]]:
    """In groups of lines. `seen` are the data about its parameter."""
    name, new = symbol(form.parameter), after.values
    if before is None or earlier is None or form.from_flat:
        return _flat(after, form)
    old = before.values
    if after.family == "normal":
        return _normal(old["sd"], earlier, form, seen)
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


def _normal(prior_sd: float, before: ClosedForm, after: ClosedForm, seen: Observations) -> list[list[Expression]]:
    (prior, prior_sum), (posterior, posterior_sum) = before.state, after.state
    data, n = posterior - prior, seen.total
    sd = after.known_sd if len(seen.by_experiment()) == 1 and not seen.columns else None
    sums = ("the sum of ", over(1, power("sd", 2))) if sd is None else (over(n, power(sd, 2)),)
    precisions: list[Expression] = [
        ("prior precision", " = ", over(1, power(prior_sd, 2)), " = ", prior),
        ("data precision", " = ", *sums, " = ", data),
        ("posterior precision", " = ", prior, " + ", data, " = ", posterior),
    ]
    mean, weights = (posterior_sum - prior_sum) / data, (prior / posterior, data / posterior)
    terms = (weights[0], " × ", *_signed(prior_sum / prior), " + ", weights[1], " × ", *_signed(mean))
    average: list[Expression] = [
        ("weight of the prior's mean", " = ", over(prior, posterior), " = ", weights[0]),
        ("weight of the data's mean", " = ", over(data, posterior), " = ", weights[1]),
        ("mean", " = ", *terms, " = ", posterior_sum / posterior),
    ]
    if n > 1:
        average.insert(
            0,
            (
                "the data's mean",
                " = ",
                *(("weighted by precision",) if sd is None else (over(mean * n, n),)),
                " = ",
                mean,
            ),
        )
    return [precisions, average, _spread(over(1, posterior), 1 / posterior, sd)]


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
