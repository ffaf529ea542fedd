"""One step of an update, and the predictive tables between steps."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from math import isnan
from typing import Any

from bayescli.engine.numerics.column import Column
from bayescli.engine.outcome_groups import ROWS
from bayescli.report.blocks import Block, Cell, Fine, FormulaText, Heading, Shown, Table, Text
from bayescli.report.tables.explain import explain_forecast, explain_step
from bayescli.report.tables.forecasts import experiments_table, forecast_table, summary_table
from bayescli.results.parts import Excerpt, Hyperparameters
from bayescli.results.update import Moment, Outlook, Step
from bayescli.results.view import View

_LIKELIHOOD = {"probability": "likelihood", "density": "likelihood (density)", "relative": "likelihood (relative)"}
_ROWS_OF_COUNTS = 14
_TOTAL = {"probability": "Probability", "density": "Density", "relative": "Relative likelihood"}


def step_blocks(steps: Sequence[Step], view: View) -> Iterator[Block]:
    """One step's posterior predictive is the next step's prior predictive, and is printed once, between them."""
    for i, step in enumerate(steps):
        if i:
            yield from predictive_blocks(step.before, view, steps[i - 1], step)
        yield from _step(step, view)


def predictive_blocks(
    moment: Moment, view: View, last: Step | None = None, coming: Step | None = None
) -> Iterator[Block]:
    name = "posterior_predictive" if last else "prior_predictive"
    title = name.replace("_", " ").capitalize()
    shorter = view._replace(rows=min(view.rows, _ROWS_OF_COUNTS))
    also = " (also the next prior predictive)" if last and coming else ""
    observed = coming.lone if coming else None
    together = {}
    if view.for_people and not view.explain:
        listed = {name: each.forecast for name, each in moment.outlooks.items() if each.experiment.kind == "labels"}
        together = {name: forecast for name, forecast in listed.items() if forecast}
    if len(together) > 1:
        yield experiments_table(title + also, together, view, observed)._replace(name=name)
    for experiment, outlook in moment.outlooks.items():
        if len(together) > 1 and experiment in together:
            continue
        own_title = f"{title}: {experiment}{also}" if experiment else title + also
        keys = _keys(last) | ({"experiment": experiment} if experiment else {})
        if outlook.absent:
            # What waits for a case is said once, at the end.
            if not (outlook.experiment.predictors and coming):
                hint = " Give them with --at." if outlook.experiment.predictors else ""
                yield Text((f"{own_title.removesuffix(also)}: none, since {outlook.absent}.{hint}",), name=name)
            continue
        if outlook.forecast:
            seen = observed.outcome if observed and observed.experiment == experiment else None
            counts = outlook.experiment.kind == "counts"
            table = forecast_table(
                name, own_title, {"probability": outlook.forecast}, counts, shorter if counts else view, seen
            )
            yield table._replace(keys=keys)
        if not (view.for_people and outlook.forecast and (coming or view.blank or view.rows < ROWS)):
            yield from (table._replace(keys=keys) for table in _summary(outlook, name, own_title, view))
        if view.explain:
            yield explain_forecast(outlook, "data" if last else "")


def hypothesis_table(name: str, title: str, table: Excerpt, headings: dict[str, str]) -> Table:
    """`headings` is by the columns to show."""
    columns = [table.columns[key] for key in headings]
    labels = [FormulaText(label) if table.of_grid else label for label in table.labels]
    rows: list[list[Cell]] = [[label, *(column[i] for column in columns)] for i, label in enumerate(labels)]
    if table.omitted:
        rows.append([f"{table.omitted:,} others", *map(table.rest.get, headings)])
    return Table(name, title, ["hypothesis", *headings.values()], rows, bars=[len(headings)])


def prior_hyperparameters(moment: Moment) -> Table:
    rows: list[list[Cell]] = [
        [FormulaText(f"{name} ~ {known.family}"), key, _hyperparameter(known, key)]
        for name, known in moment.hyperparameters.items()
        for key in known.values
    ]
    return Table("hyperparameters", "Prior", ["parameter", "hyperparameter", "prior"], rows, labels=2, given=[2])


def _keys(step: Step | None) -> dict[str, Cell]:
    return {"n": step.after.observations, "datum": step.name} if step else {"n": 0, "datum": None}


def _summary(outlook: Outlook, name: str, title: str, view: View) -> Iterator[Table]:
    if outlook.summary:
        label = "next count" if outlook.experiment.kind == "counts" else "next measurement"
        yield summary_table(name, "" if outlook.forecast else title, "outcome", {label: outlook.summary}, view)


def _step(step: Step, view: View) -> Iterator[Block]:
    first, last = step.before.observations + 1, step.after.observations
    if not step.size:
        yield Heading(f"After datum {last:,}: a missing result")
    elif step.lone:
        yield Heading(f"Datum {last:,}: {step.name}")
    else:
        yield Heading(f"Data {first:,} to {last:,}: {_counted(step)}")
    if step.table:
        yield _bayes_table(step, step.table, view)._replace(keys=_keys(step))
    else:
        yield from (table._replace(keys=_keys(step)) for table in _moved_hyperparameters(step))
        if view.for_people and isnan(float(step.total)):
            yield Text(("The belief was improper, so it gave no probability to this.",), name="bayes")
        elif view.for_people:
            what = "this datum" if step.lone else "these data, in one order"
            yield Text((f"{_TOTAL[step.total_is]} of {what}: ", step.total), name="bayes")
        else:
            yield Table("bayes", "", ("hypothesis", "numerator"), [("total", step.total)], keys=_keys(step))
    if step.table and view.for_people and (step.table.banded or step.size > 1):
        what = "each range's average" if step.table.banded else ""
        order = "of these data in one order" if step.size > 1 else ""
        ending = "; the posterior is the same for any." if order else "."
        yield Text((f"The likelihood is {', '.join(filter(None, [what, order]))}{ending}",), name="bayes")
    if step.total_is == "relative":
        yield Text(("Evidence has a scale of its own, so the total is relative, not a probability.",))
    if view.explain:
        yield from explain_step(step)


def _counted(step: Step) -> str:
    """`x=1=3` and `1=3` would be hard to read."""
    if not step.tally or all(label[0].isalpha() and "=" not in label for label in step.tally):
        return step.name.replace(",", ", ")
    return ", ".join(label if times == 1 else f"{label} ({times:,} times)" for label, times in step.tally.items())


def _in_doubles(column: Column) -> Any:
    """What a double cannot hold is exact in a short column, and from its logarithm in a long one."""
    beyond = column if len(column) <= 30 else column.in_logs
    return [value if 1e-300 < value < 1e300 else beyond[i] for i, value in enumerate(column.doubles())]


def _bayes_table(step: Step, table: Excerpt, view: View) -> Table:
    likelihood = _LIKELIHOOD[step.total_is]
    headings = {"prior": "prior", "likelihood": likelihood, "numerator": "Bayes numerator", "posterior": "posterior"}
    footer: list[Cell] = ["total", Fraction(1), "no sum" if view.for_people else None, step.total, Fraction(1)]
    if not (view.for_people or view.fractions):
        # Fractions grow long over many steps, and putting each in its lowest terms is slow.
        table = table._replace(columns={key: _in_doubles(column) for key, column in table.columns.items()})
    built = hypothesis_table("bayes", "Bayes table", table, headings)
    given = [1] * (not step.before.observations) + [2] * step.stated
    return built._replace(footer=[footer], fields=("hypothesis", *headings), given=given)


def _hyperparameter(known: Hyperparameters, key: str) -> Shown:
    value: Shown = known.values[key]
    spread = {("normal", "mean"): "sd", ("student_t", "center"): "scale"}.get((known.family, key))
    return Fine(known.values[key], known.values[spread] / 10) if spread else value


def _moved_hyperparameters(step: Step) -> Iterator[Table]:
    rows: list[list[Cell]] = []
    for name, added in step.added.items():
        before, after = step.before.hyperparameters.get(name), step.after.hyperparameters[name]
        for key in after.values:
            old, new = before and _hyperparameter(before, key), _hyperparameter(after, key)
            rows.append([FormulaText(f"{name} ~ {after.family}"), key, old, added.get(key), new])
    columns = ["parameter", "hyperparameter", "prior", "data add", "posterior"]
    if not any(step.added.values()):
        columns.remove("data add")
        rows = [[name, key, old, new] for name, key, old, _, new in rows]
    if rows:
        yield Table(
            "hyperparameters",
            "Update in closed form",
            columns,
            rows,
            labels=2,
            given=[2] * (not step.before.observations),
        )
