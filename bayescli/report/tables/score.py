"""`bayes score`: how good each model's predictions were."""

from collections.abc import Iterator, Mapping
from math import isnan

from bayescli.errors import counted, listed
from bayescli.report.blocks import Block, Cell, Table, Text
from bayescli.report.tables.precision import apart
from bayescli.results.score import SCORES, Scored

_NAMES = dict(zip(SCORES, ("log score", "Brier", "RPS"), strict=True))
_MOST_OUTCOMES = 6
_METHODS = {
    "test": "on the test rows",
    "folds": "by cross-validation",
    "loo": "leaving out one row at a time",
    "ahead": "each datum predicted before it was learned from",
    "forecasts": "as stated in the file",
}


def blocks(scored: Scored) -> Iterator[Block]:
    models = scored.models
    scores = _side_by_side([each.scores for each in models])
    rows: list[list[Cell]] = [[m.model, m.n, *own, m.leakage] for m, own in zip(models, scores, strict=True)]
    title = f"Scores, {_METHODS[scored.method]} (lower is better)"
    columns = ("model", "cases", *_NAMES.values(), "leakage")
    yield Table("scores", title, columns, rows, fields=("model", "n", *SCORES, "leakage"))
    for each in models:
        if place := each.impossible_at:
            found = f"{each.model} gave probability 0 to what happened at {place}: an infinite log score."
            rounded = " If such zeros are only rounded, go by Brier." * (scored.method == "forecasts")
            yield Text((found + rounded,))
    if any(each.leakage for each in models):
        yield Text(("Leakage counts against a model. With --leakage fold it goes to the end levels instead.",))
    yield _skill(scored)
    if scored.groups:
        yield from _groups(scored)
    yield from _decomposition(scored)
    yield from _calibration(scored)
    if len(models) > 1:
        yield from _over_models(scored)
        yield from _comparisons(scored)
        yield from _verdict(scored)


def _groups(scored: Scored) -> Iterator[Block]:
    shown = list(scored.groups)[: 100 if scored.view.for_people else None]
    rows: list[list[Cell]] = []
    for name in shown:
        models = scored.groups[name]
        scores = _side_by_side([each.scores for each in models])
        rows += [[name, each.model, each.n, *own] for each, own in zip(models, scores, strict=True)]
    columns, fields = (scored.by or "", "model", "cases", *_NAMES.values()), ("group", "model", "n", *SCORES)
    yield Table("group_scores", f"Scores by {scored.by}", columns, rows, labels=2, fields=fields)
    if len(shown) < len(scored.groups):
        yield Text((f"These are the first {len(shown)} of {len(scored.groups):,} groups; --json and CSV have all.",))


def _decomposition(scored: Scored) -> Iterator[Block]:
    outcomes = scored.calibrated_outcomes(_MOST_OUTCOMES) if scored.view.for_people else scored.models[0].decomposition
    rows: list[list[Cell]] = [
        [outcome, each.model, *each.decomposition[outcome][:4]]
        for outcome in outcomes
        for each in scored.models
        if outcome in each.decomposition
    ]
    if rows:
        columns = ("outcome", "model", "Brier", "miscalibration", "discrimination", "uncertainty")
        title = "Why: each outcome's Brier score is miscalibration - discrimination + uncertainty"
        yield Table("decomposition", title, columns, rows, labels=2, fields=[each.lower() for each in columns])
        if len(outcomes) == 1:
            yield Text(
                ("This Brier is of one outcome, as most tools give it. The first table adds up both.",),
                name="decomposition",
            )


def _verdict(scored: Scored) -> Iterator[Text]:
    """On the best model by log score, against the next."""
    best, second = sorted(scored.models, key=lambda each: each.scores["log_score"])[:2]
    pair = {each.score: each for each in scored.comparisons if set(each.models) == {best.model, second.model}}
    chances = {
        score: each.probability_better if each.models[0] == best.model else 1 - each.probability_better
        for score, each in pair.items()
        if each.probability_better is not None
    }
    if "log_score" not in chances or not pair["log_score"].difference:
        return
    bar, cases = (1 + scored.view.interval.mass) / 2, counted(best.n, "case")
    against = [_NAMES[score] for score, chance in chances.items() if chance < 1 - bar]
    if against:
        finding = f"it depends. {second.model} is better by {listed(against)}; {best.model} has the best log score"
    elif chances["log_score"] > bar:
        finding = f"{best.model} is better. It has the best log score"
    else:
        finding = f"{cases} cannot settle it. {best.model} has the best log score"
    odds = f", and would beat {second.model} on more cases like these with probability "
    yield Text((f"Verdict: {finding}{odds}", chances["log_score"], "."), strong=True)


def _side_by_side(models: list[Mapping[str, float]]) -> list[list[Cell]]:
    """Each model's scores, with the digits that tell the models apart."""
    columns = [apart([each[score] for each in models]) for score in SCORES]
    return [[None if isnan(float(cell)) else cell for cell in row] for row in zip(*columns, strict=True)]


def _skill(scored: Scored) -> Block:
    if any(isnan(each.skill["brier"]) for each in scored.models):
        return Text(("RPS and skill need a fixed list of outcomes: group these counts with cuts or levels.",))
    baseline = "the outcomes' own frequencies" if scored.method == "forecasts" else "knowing only past outcomes"
    skills = _side_by_side([each.skill for each in scored.models])
    rows = [[each.model, *skill] for each, skill in zip(scored.models, skills, strict=True)]
    title = f"Skill (1 is perfect; 0 is no better than {baseline})"
    return Table("skill", title, ("model", *_NAMES.values()), rows, fields=("model", *SCORES))


def _calibration(scored: Scored) -> Iterator[Block]:
    shown = scored.calibrated_outcomes(_MOST_OUTCOMES)
    columns = ("outcome", "probability", "forecasts", "mean stated", "observed", f"{scored.view.interval} from", "to")
    fields = ("outcome", "bin", "forecasts", "stated", "observed", "interval_low", "interval_high")
    left_out = False
    for model in scored.models:
        bins = [each for each in model.calibration if each.outcome in shown or not scored.view.for_people]
        left_out |= len(bins) < len(model.calibration)
        rows: list[list[Cell]] = [
            [each.outcome, f"{each.low:g} to {each.high:g}", each.forecasts, each.stated, each.observed, *each.interval]
            for each in bins
        ]
        title, keys = f"Calibration of {model.model}", {"model": model.model}
        yield Table("calibration", title, columns, rows, labels=2, keys=keys, fields=fields)
    if left_out and len(shown) > 1:
        yield Text((f"Calibration is shown for the {len(shown)} commonest outcomes; --json has the others.",))


def _over_models(scored: Scored) -> Iterator[Table]:
    table = scored.over_models
    if table.posterior is None:
        return
    columns = (table.prior, table.likelihood, table.numerator, table.posterior)
    rows: list[list[Cell]] = [[each.model, *(column[i] for column in columns)] for i, each in enumerate(scored.models)]
    title, last = "Bayes table over the models", "posterior"
    if scored.posterior_is == "weight":
        title, last = f"{title} (a weight, not a probability: no forecast learned from the cases before it)", "weight"
    yield Table(
        "bayes",
        title,
        ("model", "prior", "likelihood", "Bayes numerator", last),
        rows,
        [["total", 1, "no sum", table.total, 1]],
        bars=[4],
        fields=("model", "prior", "likelihood", "numerator", last),
    )


def _comparisons(scored: Scored) -> Iterator[Table]:
    pairs: dict[tuple[str, str], list[list[Cell]]] = {}
    for each in scored.comparisons:
        if not isnan(each.difference):
            low, high = each.interval or (None, None)
            row: list[Cell] = [_NAMES[each.score], each.difference, low, high, each.probability_better]
            pairs.setdefault(each.models, []).append(row)
    for (first, second), rows in pairs.items():
        yield Table(
            "comparisons",
            f"{first} minus {second}, on more cases like these",
            ("score", "difference", f"{scored.view.interval} from", "to", f"P({first} is better)"),
            rows,
            keys={"model": first, "against": second},
            fields=("score", "difference", "interval_low", "interval_high", "probability_better"),
        )
