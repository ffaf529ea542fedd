"""`bayes update` where there are groups: a row for each, highest first."""

from collections.abc import Iterator, Sequence
from math import isnan

from bayescli.engine.marginal import Quantity
from bayescli.engine.summary import Summary, quantile_name
from bayescli.report.blocks import Block, Cell, Table, Text, introduction
from bayescli.report.tables.forecasts import summary_table
from bayescli.report.tables.precision import beside_spread
from bayescli.results.groups import Group, Grouped
from bayescli.results.view import View

_MOST_HYPOTHESES = 6
_ABOUT = {
    "raw": "raw is from its data alone",
    "highest": "highest is the probability that it is",
    "lowest": "likewise lowest",
    "shortfall": "shortfall is the expected loss from choosing it over the true highest",
}


def blocks(grouped: Grouped) -> Iterator[Block]:
    view, first = grouped.view, next((each.findings for each in grouped.groups if each.findings), None)
    yield from introduction(grouped.title, grouped.description)
    if first and first.hypotheses and (not grouped.quantities or "=" not in first.hypotheses.labels[0]):
        yield _hypotheses(grouped, first.hypotheses.labels)
    for quantity in grouped.quantities:
        yield from _quantity(grouped, quantity)
        if grouped.against is not None:
            yield from _contrasts(grouped, quantity)
    if first and first.queries:
        shown = [each for each in _shown(grouped.ranked(next(iter(grouped.quantities), None)), view) if each]
        rows: list[list[Cell]] = [[each.name, *each.findings.queries.values()] for each in shown if each.findings]
        yield Table(
            "group_queries",
            "Queries, in each group",
            [grouped.by, *first.queries],
            rows,
            fields=["group", *first.queries],
        )
    if grouped.summaries:
        summaries = {str(quantity): summary for quantity, summary in grouped.summaries.items()}
        yield summary_table(
            "parameters", "Shared by the groups" if grouped.new else "Posterior summary", "parameter", summaries, view
        )
    if grouped.new:
        summaries = {str(quantity): each.summary for quantity, each in grouped.new.quantities.items()}
        yield summary_table("new_group", f"For a {grouped.by} not yet seen", "parameter", summaries, view)
    if grouped.queries:
        yield Table("queries", "Queries", ("query", "probability"), list(grouped.queries.items()), bars=[1])
    if grouped.censored:
        yield Text((f"Censored: {grouped.censored:,} of {grouped.observations:,}, known only to lie in a range.",))
    if not view.for_people:
        yield Table("evidence", "", ("data", "log evidence"), [("all", grouped.log_evidence)])


def _shown(groups: Sequence[Group], view: View) -> Sequence[Group | None]:
    """Unasked, people get both ends of a long ranking, with None for those between."""
    if view.top is not None or not view.for_people:
        return groups[: view.top or None]
    most = view.most(len(groups))
    return groups if most == len(groups) else [*groups[: most // 2], None, *groups[-most // 3 :]]


def _others(grouped: Grouped, shown: Sequence[Group | None], width: int) -> list[Cell]:
    return [f"{len(grouped.groups) - len(shown) + 1:,} others", *[None] * (width - 1)]


def _hypotheses(grouped: Grouped, labels: Sequence[str]) -> Table:
    view, shown = grouped.view, _shown(grouped.ranked(), grouped.view)
    few = len(labels) <= _MOST_HYPOTHESES or not view.for_people
    columns = [grouped.by, "n", *(labels if few else ["most probable", "probability"])]
    rows: list[list[Cell]] = []
    for group in shown:
        if group is None or group.findings is None or group.findings.hypotheses is None:
            rows.append(_others(grouped, shown, len(columns)))
            continue
        posterior = group.findings.hypotheses.columns["posterior"]
        [best] = posterior.largest(1)
        cells: list[Cell] = [posterior[i] for i in range(len(labels))] if few else [labels[best], posterior[best]]
        rows.append([group.name, group.observations, *cells])
    return Table("groups", f"Posterior, by {grouped.by}", columns, rows, fields=["group", "observations", *columns[2:]])


def _located(summary: Summary) -> list[Cell]:
    shown = beside_spread(summary)
    return [
        "none" if isnan(summary.mean) else shown(summary.mean),
        *map(shown, (*summary.interval, *summary.quantiles)),
    ]


def _headings(view: View) -> tuple[list[str], list[str]]:
    levels = view.interval.quantiles
    columns = ["mean", f"{view.interval} from", "to", *(f"{level * 100:.10g}%" for level in levels)]
    return columns, ["mean", "interval_low", "interval_high", *map(quantile_name, levels)]


def _prior_tells(groups: Sequence[Group], quantity: Quantity) -> bool:
    """Whether some group's data alone lie outside its interval."""
    intervals = [(each.raw, each.findings.quantities[quantity].summary.interval) for each in groups if each.findings]
    return any(not low <= raw <= high for raw, (low, high) in intervals)


def _quantity(grouped: Grouped, quantity: Quantity) -> Iterator[Block]:
    view, ranked = grouped.view, grouped.ranked(quantity)
    shown, (columns, fields) = _shown(ranked, view), _headings(view)
    standings = [each.findings.quantities[quantity] for each in ranked if each.findings]
    keys = (
        ["highest", "lowest" if grouped.new else "shortfall"]
        if view.for_people
        else ["highest", "lowest", "shortfall", "excess"]
    )
    keys = [key for key in keys if any(getattr(each, key) is not None for each in standings)]
    is_first = quantity == grouped.quantities[0] and not isnan(ranked[0].raw)
    raw = ["raw"] * (is_first and bool(grouped.new or not view.for_people or _prior_tells(ranked, quantity)))
    columns, fields = [grouped.by, "n", *raw, *columns, *keys], ["group", "observations", *raw, *fields, *keys]
    rows: list[list[Cell]] = []
    for group in shown:
        if group is None:
            rows.append(_others(grouped, shown, len(columns)))
        elif group.findings is None:
            rows.append([group.name, group.observations, *[None] * (len(columns) - 2)])
        else:
            own = group.findings.quantities[quantity]
            rows.append(
                [
                    group.name,
                    group.observations,
                    *[group.raw] * len(raw),
                    *_located(own.summary),
                    *(getattr(own, key) for key in keys),
                ]
            )
    title = f"{quantity}, by {grouped.by}" + ", pooled" * bool(grouped.new)
    yield Table("groups", title, columns, rows, fields=fields, keys={"parameter": str(quantity)})
    if keys and view.for_people and quantity == grouped.quantities[0]:
        more = " --top all lists every group." * (None in shown)
        yield Text(("Here " + "; ".join(_ABOUT[key] for key in (*raw, *keys)) + "." + more,))


def _contrasts(grouped: Grouped, quantity: Quantity) -> Iterator[Table]:
    view = grouped.view
    columns, fields = _headings(view._replace(interval=view.interval._replace(hdi=False)))
    rows: list[list[Cell]] = []
    for name in ("difference", "lift"):
        for group in _shown(grouped.ranked(quantity), view):
            if group and group.findings and (contrast := getattr(group.findings.quantities[quantity], name)):
                rows.append([name, group.name, *_located(contrast.summary), contrast.positive])
    if rows:
        title, keys = f"{quantity}, against {grouped.against}", {"parameter": str(quantity)}
        yield Table(
            "against",
            title,
            ["measure", grouped.by, *columns, "above 0"],
            rows,
            labels=2,
            keys=keys,
            fields=["measure", "group", *fields, "positive"],
        )
