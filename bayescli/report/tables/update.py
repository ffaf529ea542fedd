"""`bayes update` for a spec without predictors."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from math import isnan

from bayescli.engine.outcome_groups import ROWS
from bayescli.report.blocks import Block, Cell, FormulaText, Table, Text, introduction
from bayescli.report.tables.forecasts import summary_table, tree_blocks
from bayescli.report.tables.precision import beside_spread
from bayescli.report.tables.steps import hypothesis_table, predictive_blocks, prior_hyperparameters, step_blocks
from bayescli.results.update import Claim, Course, Likelihoods, Odds, Opening, TwoWay, Updated
from bayescli.results.view import View


def blocks(updated: Updated) -> Iterator[Block]:
    view, steps = updated.view, updated.steps
    yield from opening_blocks(updated.opening)
    if steps and "prior" in view.show:
        yield from prior_blocks(updated)
    if steps:
        yield from predictive_blocks(updated.opening.prior, view, coming=steps[0])
        yield from step_blocks(steps, view)
    else:
        yield from prior_blocks(updated)
    yield from predictive_blocks(updated.posterior, view, steps[-1] if steps else None)
    yield from closing_blocks(updated)


def opening_blocks(opening: Opening) -> Iterator[Block]:
    yield from introduction(opening.title, opening.description)
    for each in opening.hypotheses:
        if about := ". ".join(" ".join(text.split()) for text in (each.title, each.description) if text):
            yield Text((f"{each.name}: {about}",))
    if opening.model:
        yield Table("model", "Model", ["what is assumed"], [[FormulaText(line)] for line in opening.model])
    # Those that follow from a formula are not part of the problem.
    if not opening.model or "likelihoods" in opening.view.show:
        yield from map(_likelihoods, opening.likelihoods)
    yield from tree_blocks(opening.trees, "before the data")


def _likelihoods(table: Likelihoods) -> Table:
    title = f"Likelihoods: {table.experiment}" if table.experiment else "Likelihoods"
    title += "" if table.whole else " (of the most probable hypotheses and outcomes)"
    columns = [table.prior, *table.by_outcome.values()]
    rows: list[list[Cell]] = [[label, *(column[i] for column in columns)] for i, label in enumerate(table.hypotheses)]
    headings = ["hypothesis", "prior", *table.by_outcome]
    if len(columns) > max(len(rows), 6):
        headings, rows = ["outcome", *table.hypotheses], [list(row) for row in zip(headings, *rows, strict=True)][1:]
    return Table("likelihoods", title, headings, rows, given=range(len(headings)))


def _two_way(table: TwoWay, which: str) -> Table:
    (down, across), (by_row, by_column) = table.names, table.totals()
    rows: list[list[Cell]] = [
        [label, *cells, total] for label, cells, total in zip(table.rows, table.cells, by_row, strict=True)
    ]
    title = f"{which} of {down} (down) and {across} (across)"
    return Table("joint", title, [down, *table.columns, "total"], rows, [["total", *by_column, Fraction(1)]])


def prior_blocks(updated: Updated) -> Iterator[Block]:
    """In place of a Bayes table, when there are no data."""
    if updated.hypotheses:
        yield hypothesis_table("prior", "Prior", updated.hypotheses, {"prior": "prior"})._replace(given=[1])
    if updated.opening.prior.hyperparameters:
        table = prior_hyperparameters(updated.opening.prior)
        yield table._replace(name="prior") if updated.view.for_people else table


def closing_blocks(updated: Updated) -> Iterator[Block]:
    view, which = updated.view, "Posterior" if updated.steps else "Prior"
    if updated.hypotheses and updated.steps and (not updated.steps[-1].table or "posterior" in view.show):
        yield hypothesis_table("posterior", "Posterior", updated.hypotheses, {"posterior": "posterior"})
    if updated.censored:
        yield Text(
            (f"Censored: {updated.censored:,} of {updated.posterior.observations:,}, known only to lie in a range.",)
        )
    yield from tree_blocks(updated.trees, "after the data")
    if updated.course and len(updated.steps) > 1:
        yield _course(updated.course, view)
    if updated.summaries:
        summaries = {str(quantity): summary for quantity, summary in updated.summaries.items()}
        yield summary_table("parameters", f"{which} summary", "parameter", summaries, view)
    for hypothesis, own in updated.given.items():
        unknown = {str(quantity): summary for quantity, summary in own.quantities.items() if summary.sd}
        if unknown:
            table = summary_table("given", f"{which} summary, given {hypothesis}", "parameter", unknown, view)
            yield table._replace(keys={"hypothesis": hypothesis})
    # The last table of a grid has shown the shape already.
    shaped = (updated.two_way or (updated.hypotheses and len(updated.histograms) == 1)) and "histogram" not in view.show
    for name, bins in updated.histograms.items():
        if bins and not shaped:
            yield Table("histogram", f"{which} of {name}", (name, "probability"), bins, bars=[1])
    if updated.two_way:
        yield _two_way(updated.two_way, which)
    if updated.odds:
        yield _odds(updated, updated.odds)
    if updated.queries:
        yield _queries(updated.queries, bool(updated.steps))
    if misfit := updated.misfit:
        seen = f"{misfit.outcome} came {misfit.observed:,} times in {misfit.of:,}"
        opening = (
            f"None of the hypotheses explains these data. {seen}, and even the best, {misfit.hypothesis}, expects "
        )
        yield Text((opening, misfit.expected, ". The posterior says only which is least wrong."), strong=True)
    if not view.for_people:
        yield Table("evidence", "", ("data", "log evidence"), [("all", updated.log_evidence)])


def _course(course: Course, view: View) -> Table:
    headings = list(course.probabilities)
    columns: list[list[Cell]] = [list(column) for column in course.probabilities.values()]
    for name, summaries in course.summaries.items():
        headings.append(f"mean of {name}")
        columns.append(["none" if isnan(each.mean) else beside_spread(each)(each.mean) for each in summaries])
        if len(course.summaries) <= 2:
            headings += [f"{view.interval} from", "to"]
            columns.append([beside_spread(each)(each.interval[0]) for each in summaries])
            columns.append([beside_spread(each)(each.interval[1]) for each in summaries])
    moments = zip(course.observations, course.names, *columns, strict=True)
    rows = [[f"{n:,}", name or "(prior)", *cells] for n, name, *cells in moments]
    if len(rows) > ROWS:
        rows = [rows[i * (len(rows) - 1) // (ROWS - 1)] for i in range(ROWS)]
    return Table("trace", "How belief moved", ["n", "after", *headings], rows, labels=2)


def _odds(updated: Updated, overall: Odds) -> Table:
    def row(label: str, odds: Odds) -> list[Cell]:
        return [label, odds.prior, odds.bayes_factor, odds.posterior]

    rows = [row(f"{step.after.observations:,}: {step.name}", step.odds) for step in updated.steps if step.odds]
    total = [row("overall", overall)]
    return Table(
        "odds",
        f"Odds of {overall.hypothesis} against the rest",
        ["data", "prior odds", "× Bayes factor", "= posterior odds"],
        rows or total,
        total if len(rows) > 1 else (),
        fields=("data", "prior_odds", "bayes_factor", "posterior_odds"),
    )


def _queries(queries: Mapping[str, Claim], learned: bool) -> Table:
    headings = {"probability": "probability", "boundary": "on its boundary"}
    headings |= {"prior": "before the data", "bayes_factor": "Bayes factor"} if learned else {}
    fields = [key for key in headings if any(getattr(each, key) is not None for each in queries.values())]
    rows: list[list[Cell]] = [
        [FormulaText(text), *(getattr(each, key) for key in fields)] for text, each in queries.items()
    ]
    return Table(
        "queries", "Queries", ["query", *map(headings.__getitem__, fields)], rows, bars=[1], fields=["query", *fields]
    )
