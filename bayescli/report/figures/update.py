"""`bayes update` for a spec without predictors."""

from bayescli.engine.marginal import scaled_likelihood
from bayescli.errors import Note
from bayescli.lazy import Array, np
from bayescli.report.figures.forecasts import predictive_panel, span, together
from bayescli.report.figures.panels import LIKELIHOOD, Bars, Curves, Figure, Panel, Surface
from bayescli.results.parts import Excerpt
from bayescli.results.update import Course, Drawing, Updated
from bayescli.results.view import View
from bayescli.spec.formula_values import evaluated


def figure(updated: Updated, note: Note) -> Figure:
    drawing = updated.drawing
    assert drawing, "the result was not made for a figure"
    moments = ["prior", "posterior"] if updated.steps else ["prior"]
    title = " and ".join(moments).capitalize()
    panels: dict[str, Panel] = (
        {"posterior": _hypotheses(title, drawing.hypotheses, moments)} if drawing.hypotheses else {}
    )
    if drawing.comparable:
        marginals = {name: drawing.marginals[name][moments[-1]] for name in drawing.comparable}
        panels["together"] = together(f"{moments[-1].capitalize()}s together", "value", marginals, {})
    panels |= {name: _quantity(name, drawing, updated) for name in drawing.marginals}
    if joint := drawing.joint:
        panels["joint"] = Surface(f"Joint {moments[-1]}", *joint.names, joint.x, joint.y, joint.heights, joint.listed)
    for name, predictives in drawing.predictives.items():
        named = {f"{which} predictive": each for which, each in predictives.items()}
        panels[f"{name} predictive".strip()] = predictive_panel(named, note)
    if drawing.course:
        panels["trace"] = _course(drawing.course, updated.view)
    return Figure(updated.opening.title, list(panels.values()), list(panels), drawing.comparable)


def _hypotheses(title: str, table: Excerpt, moments: list[str]) -> Bars:
    labels, series = list(table.labels), {which: table.cells(which) for which in moments}
    if table.omitted:
        labels.append("others")
        for which in moments:
            series[which].append(table.rest[which])
    elif "likelihood" in table.columns:
        title = "Prior, likelihood and posterior"
        series = {"prior": series["prior"], LIKELIHOOD: table.cells("likelihood"), "posterior": series["posterior"]}
    return Bars(title, "hypothesis", "probability", labels, series)


def _quantity(name: str, drawing: Drawing, updated: Updated) -> Panel:
    marginals, label = drawing.marginals[name], name.partition(" given ")[0]
    title, last = f"{' and '.join(marginals).capitalize()} of {name}", list(marginals.values())[-1]
    if all(marginal.value_by_value for marginal in marginals.values()):
        return together(title, label, marginals, {})
    x = span(marginals.values())
    series: dict[str, Array] = {}
    if len(marginals) == 2 and drawing.smooth and (found := scaled_likelihood(marginals["prior"], last, x)):
        x, likelihood = found
        title, series = f"Prior, likelihood and posterior of {name}", {"prior": x, LIKELIHOOD: likelihood}
    series |= {which: marginal.density(x) for which, marginal in marginals.items()}

    if name in drawing.claims:
        text, claim = drawing.claims[name]
        shaded = (f"{text}: ", updated.queries[text].probability), evaluated(claim, {name: x}) == 1
        return Curves(title, label, "density", x, series, shaded=shaded)
    inside = [(x >= float(low)) & (x <= float(high)) for low, high in last.summary(updated.view.interval).intervals]
    return Curves(title, label, "density", x, series, shaded=((str(updated.view.interval),), np.any(inside, axis=0)))


def _course(course: Course, view: View) -> Curves:
    title, x = "Belief as the data came in", list(course.observations)
    one_at_a_time = x[-1] - x[0] == len(x) - 1
    ticks = [name or "prior" for name in course.names] if one_at_a_time and x[-1] <= 12 else []
    if course.probabilities:
        series = {name: list(map(float, column)) for name, column in course.probabilities.items()}
        return Curves(title, "observations", "probability", x, series, ticks=ticks)
    means, bands = {}, {}
    for name, summaries in course.summaries.items():
        means[name] = [float(each.mean) for each in summaries]
        bands[name] = [float(each.interval[0]) for each in summaries], [float(each.interval[1]) for each in summaries]
    return Curves(title, "observations", f"mean and {view.interval}", x, means, bands, ticks)
