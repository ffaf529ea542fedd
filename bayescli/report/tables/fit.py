"""`bayes update` for a spec with predictors."""

from collections.abc import Iterator

from bayescli.errors import counted, listed
from bayescli.report.blocks import Block, Cell, Fine, FormulaText, Table, Text, introduction
from bayescli.report.tables.forecasts import summary_table
from bayescli.results.fit import Fitted


def blocks(fitted: Fitted) -> Iterator[Block]:
    spec, view = fitted.spec, fitted.view
    yield from introduction(spec.title, spec.description)
    if view.for_people:
        given = listed((each.text for each in spec.predictors), most=50) or "no predictors"
        used = f"{counted(fitted.observations, 'row')} used, {fitted.skipped:,} skipped"
        kind, per = spec.model.name.replace("_", " ").capitalize(), f" per {spec.exposure}" if spec.exposure else ""
        yield Text((f"{kind} model of {spec.outcome}{per} given {given}: {used}.",))
    else:
        yield Table("rows", "", ("rows", "count"), [("used", fitted.observations), ("skipped", fitted.skipped)])
    if fitted.counts:
        shares: list[list[Cell]] = [[label, n, n / fitted.observations] for label, n in fitted.counts.items()]
        yield Table(
            "levels",
            "Rows by level",
            (spec.outcome, "rows", "share"),
            shares,
            bars=[2],
            fields=("level", "rows", "share"),
        )
    yield _coefficients(fitted)
    ratios: list[list[Cell]] = [[each.name, *each.ratios] for each in fitted.coefficients if each.ratios]
    if ratios:
        title = f"{spec.model.ratio.capitalize()}s, for one unit of each predictor"
        columns = ("coefficient", spec.model.ratio, f"{view.interval} from", "to")
        yield Table("ratios", title, columns, ratios, fields=("coefficient", "ratio", "interval_low", "interval_high"))
    if spec.model.ratio and spec.scale and not spec.gives_number:
        first, *others = spec.scale.labels
        event = f"{spec.outcome} {others[0]}" if len(others) == 1 else "each level"
        yield Text((f"The odds are those of {event} against {first}.",))
    if fitted.quantities:
        yield summary_table("parameters", "Posterior summary", "parameter", fitted.quantities, view)
    if fitted.claims:
        yield Table(
            "queries",
            "Queries",
            ("query", "probability"),
            [[FormulaText(text), p] for text, p in fitted.claims.items()],
            bars=[1],
        )


def _coefficients(fitted: Fitted) -> Table:
    rows: list[list[Cell]] = []
    for name, estimate, (low, high), _ in fitted.coefficients:
        rows.append([name, *(Fine(value, (high - low) / 30) for value in (estimate, low, high))])
    return Table(
        "coefficients",
        "Coefficients, for one unit of each predictor",
        ("coefficient", "estimate", f"{fitted.view.interval} from", "to"),
        rows,
        fields=("coefficient", "estimate", "interval_low", "interval_high"),
    )
