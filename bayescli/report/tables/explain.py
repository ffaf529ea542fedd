"""The two rules with the user's labels put in, and then the numbers."""

from collections.abc import Iterator

from bayescli.report.blocks import Block, Phrase, Text, Working
from bayescli.results.mathematics import Math, joined_by, notation, over, symbol
from bayescli.results.parts import Sum
from bayescli.results.update import Outlook, Step

_LETTERS = {"probability": "P", "density": "f", "relative": "L"}


def explain_forecast(outlook: Outlook, given: str) -> Block:
    """`given` names the data seen so far, and is empty before any."""
    which, forecast = "posterior" if given else "prior", outlook.forecast
    if outlook.sums is None:
        return _averaged_out(outlook, given)
    if forecast is None:
        return Text((f"The {which} predictive density is each hypothesis's density, weighted by its {which}.",))
    title = f"Law of total probability. The {which} predictive is about outcomes: "
    title += f"their likelihoods, weighted by the {which}"
    if len(outlook.sums) < len(forecast.outcomes):
        title += f" (the {len(outlook.sums)} most probable are shown)"
    if forecast.leakage and forecast.leakage.handling != "keep":
        title += ", before leakage is moved"
    return Working(title, [_total_probability(each, each.event, given) for each in outlook.sums])


def explain_step(step: Step) -> Iterator[Block]:
    for rule, groups in step.closed_forms:
        yield Working(rule.removesuffix("."), groups)
    datum, earlier = step.name if step.lone else "data", "earlier" if step.before.observations else ""
    letter = _LETTERS[step.total_is]
    total = notation(datum, earlier, letter=letter)
    if step.integrated:
        names = symbol(*step.integrated)
        numerator = (notation(datum, names, letter=letter), " ", notation(names, earlier, letter="f"))
        lines: list[Phrase] = [
            (total, " = ", Math("integral", numerator, names), " = ", step.total),
            (notation(names, datum, earlier, letter="f"), " = ", over(numerator, total)),
        ]
        yield Working("Bayes' rule, with an integral that is taken numerically", [lines])
    if step.averaged:
        lines = []
        for hypothesis, own in step.averaged.items():
            names = symbol(*own)
            product = (notation(datum, names, letter=letter), " ", notation(names, hypothesis, earlier, letter="f"))
            lines.append((notation(datum, hypothesis, letter=letter), " = ", Math("integral", product, names)))
        yield Working("The likelihood of a hypothesis with parameters is its own predictive", [lines])
    if step.rule is None:
        return
    sums = [_total_probability(step.rule.total, datum, earlier, letter)]
    for (name, likelihood, prior), posterior in step.rule.posteriors:
        symbols = over((notation(datum, name, letter=letter), " ", notation(name, earlier)), total)
        numbers = over((likelihood, " × ", prior), step.total)
        sums.append([(notation(name, datum, earlier), " = ", symbols, " = ", numbers, " = ", posterior)])
    title = "Bayes' rule. Prior and posterior are about hypotheses: each Bayes numerator, divided by their total"
    yield Working(title, [sums[0], [line for group in sums[1:] for line in group]])


def _total_probability(total: Sum, event: str, given: str, letter: str = "P") -> list[Phrase]:
    symbols: list[Phrase] = []
    numbers: list[Phrase] = []
    for name, likelihood, weight in total.terms:
        symbols.append((notation(event, name, letter=letter), " ", notation(name, given)))
        numbers.append((likelihood, " × ", weight))
    if total.others:
        symbols.append((f"{total.others:,} more terms",))
        numbers.append((total.rest, " (the rest)"))
    left = (notation(event, given, letter=letter), " = ")
    return [(*left, *joined_by(" + ", symbols)), (*left, *joined_by(" + ", numbers), " = ", total.total)]


def _averaged_out(outlook: Outlook, given: str) -> Block:
    experiment, form = outlook.experiment.name, outlook.closed_form
    parameters, event = sorted(outlook.experiment.parameters), experiment or symbol("x")
    if not parameters:
        return Text((f"The likelihood of {experiment} names no parameter, so it is its own predictive.",))
    names, letter = symbol(*parameters), "f" if outlook.experiment.kind == "measurements" else "P"
    integrand = (notation(event, names, letter=letter), " ", notation(names, given, letter="f"))
    lines: list[Phrase] = [(notation(event, given, letter=letter), " = ", Math("integral", integrand, names))]
    for outcome, count, every, probability in outlook.shares:
        lines.append((notation(outcome, given), " = ", over(count, every), " = ", probability))
    if form is None:
        lines.append(("which is taken numerically",))
    elif not form.predictive.is_dirichlet:
        values: list[Phrase] = [(key, " = ", value) for key, value in form.predictive.values.items()]
        lines.append((f"which is {form.predictive.family} with ", *joined_by(", ", values)))
    title = f"Law of total probability. The predictive is about outcomes; {', '.join(parameters)} is averaged out"
    return Working(title, [lines])
