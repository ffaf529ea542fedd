"""The two rules with the user's labels put in, and then the numbers."""

from collections.abc import Iterator, Sequence

from bayescli.engine.belief import Belief, Step
from bayescli.engine.column import Column
from bayescli.engine.conjugate import Conjugate
from bayescli.engine.discrete import Discrete
from bayescli.engine.forecast import Forecast
from bayescli.engine.pairs import Shares
from bayescli.engine.probability import Number
from bayescli.report.blocks import Block, Phrase, Text, Working
from bayescli.spec.observed import Datum

_TERMS = 5
_OUTCOMES = 4


def chance(event: str, *given: str, letter: str = "P") -> str:
    conditions = ", ".join(filter(None, given))
    return f"{letter}({event} | {conditions})" if conditions else f"{letter}({event})"


def joined(terms: Sequence[Phrase], between: str = " + ") -> Phrase:
    return tuple(part for i, term in enumerate(terms) for part in ((between, *term) if i else term))


def shown_terms(products: Column) -> list[int]:
    return products.largest(len(products) if len(products) <= _TERMS else _TERMS - 2)


def _total_probability(belief: Discrete, likelihood: Column, event: str, given: str, letter: str = "P") -> list[Phrase]:
    weights, label = belief.probabilities, belief.model.hypotheses.label
    products = weights * likelihood
    rows = shown_terms(products)
    symbols: list[Phrase] = [(f"{chance(event, label(i), letter=letter)} {chance(label(i), given)}",) for i in rows]
    numbers: list[Phrase] = [(likelihood[i], " × ", weights[i]) for i in rows]
    if len(rows) < len(weights):
        symbols.append((f"{len(weights) - len(rows):,} more terms",))
        numbers.append((products.without(rows).total(), " (the rest)"))
    left = f"{chance(event, given, letter=letter)} = "
    return [(left, *joined(symbols)), (left, *joined(numbers), " = ", products.total())]


def explain_forecast(belief: Belief, experiment: str, forecast: Forecast | None, given: str) -> Iterator[Block]:
    """`given` names the data seen so far, and is empty before any."""
    which = "posterior" if given else "prior"
    if isinstance(belief, Conjugate):
        yield from _closed_form(belief, experiment, forecast, given)
    elif forecast is None:
        yield Text((f"The {which} predictive density is each hypothesis's density, weighted by its {which}.",))
    else:
        outcomes = forecast.probabilities.largest(_OUTCOMES)
        events = [str(Datum(experiment, forecast.outcomes[i])) for i in outcomes]
        columns = belief.columns(experiment, outcomes)
        groups = [
            _total_probability(belief, column, event, given) for event, column in zip(events, columns, strict=True)
        ]
        title = f"Law of total probability. The {which} predictive is about outcomes: "
        title += f"their likelihoods, weighted by the {which}"
        if len(outcomes) < len(forecast.outcomes):
            title += f" (the {_OUTCOMES} most probable are shown)"
        if forecast.leakage and forecast.leakage.handling != "keep":
            title += ", before leakage is moved"
        yield Working(title, groups)


def _closed_form(belief: Conjugate, experiment: str, forecast: Forecast | None, given: str) -> Iterator[Block]:
    pair = belief.pairs.get(experiment)
    if pair is None:
        yield Text((f"The likelihood of {experiment} names no parameter, so it is its own predictive.",))
        return
    name = pair.parameter
    event = experiment or "x"
    lines: list[Phrase] = [
        (f"{chance(event, given)} = integral of {chance(event, name)} {chance(name, given, letter='f')} over {name}",)
    ]
    state = belief.states[name]
    if isinstance(pair, Shares) and forecast:
        for i in forecast.probabilities.largest(_OUTCOMES):
            outcome = forecast.outcomes[i]
            left = f"{chance(str(Datum(experiment, outcome)), given)} = "
            lines.append((left, state[pair.slot[outcome]], " ÷ ", sum(state), " = ", forecast.probabilities[i]))
    elif not isinstance(pair, Shares):
        family, arguments = pair.predictive(state)
        values: list[Phrase] = [(f"{key} = ", value) for key, value in arguments.items()]
        lines.append((f"which is {family.name} with ", *joined(values, ", ")))
    yield Working(f"Law of total probability. The predictive is about outcomes; {name} is averaged out", [lines])


def explain_step(step: Step, datum: str, earlier: str, scale: str) -> Iterator[Block]:
    if isinstance(step.before, Conjugate) and isinstance(step.after, Conjugate):
        for pair in filter(None, (step.before.pairs.get(name or "") for name in step.tally)):
            before, after = (step.before.hyperparameters(pair.parameter), step.after.hyperparameters(pair.parameter))
            lines: list[Phrase] = [(f"{key}: ", before[key], " → ", after[key]) for key in before]
            yield Working(f"Bayes' rule, in closed form. {pair.rule[:-1]}", [lines])
        return
    table = step.table
    assert isinstance(step.before, Discrete) and table and table.posterior
    letter = {"probability": "P", "density": "f", "relative": "L"}[scale]
    groups = [_total_probability(step.before, table.likelihood, datum, earlier, letter)]
    for i in shown_terms(table.posterior):
        name = step.before.model.hypotheses.label(i)
        left = f"{chance(name, datum, earlier)} = "
        top = f"{chance(datum, name, letter=letter)} {chance(name, earlier)}"
        numbers: tuple[str | Number, ...] = (table.likelihood[i], " × ", table.prior[i], " ÷ ", table.total)
        groups.append(
            [(f"{left}{top} ÷ {chance(datum, earlier, letter=letter)}",), (left, *numbers, " = ", table.posterior[i])]
        )
    yield Working(
        "Bayes' rule. Prior and posterior are about hypotheses: each Bayes numerator, divided by their total", groups
    )
