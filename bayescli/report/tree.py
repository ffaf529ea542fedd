"""The probability tree: hypotheses, then outcomes."""

from collections.abc import Iterator

from bayescli.engine.column import Column, column_of
from bayescli.engine.discrete import Discrete
from bayescli.engine.probability import times
from bayescli.errors import BayesError
from bayescli.report.blocks import Branch, Tree, View

_BRANCHES = 8


def trees(belief: Discrete, experiments: list[str], when: str, view: View) -> Iterator[Tree]:
    if not belief.experiments:
        title = f"Tree {when}: hypotheses, then the likelihood of each piece of evidence on its own scale"
        yield _tree(title, belief, belief.model.evidence, False, view)
    for name in experiments:
        forecast = belief.forecast(name)
        if forecast is None:
            raise BayesError("a measurement has no branches until it is cut", "Give levels or cuts.", "--tree")
        labels = [*forecast.outcomes, *(["leakage below", "leakage above"] if forecast.scale else [])]
        rows = forecast.probabilities.largest(len(labels) if forecast.scale or view.top == 0 else _BRANCHES)
        rows += range(len(forecast.outcomes), len(labels))
        columns = dict(zip((labels[i] for i in rows), belief.columns(name, rows), strict=True))
        partial = len(rows) < len(labels) or forecast.rest is not None
        yield _tree(f"Probability tree {when}" + (f": {name}" if name else ""), belief, columns, partial, view)


def _tree(title: str, belief: Discrete, columns: dict[str, Column], partial: bool, view: View) -> Tree:
    weights = belief.probabilities
    rows = weights.largest(_BRANCHES if view.top is None else view.most(len(weights)))
    branches = []
    for i in rows:
        given = [(label, column[i]) for label, column in columns.items()]
        if partial:
            given.append(("any other", column_of([column_of([p for _, p in given]).total()]).complement()[0]))
        leaves = [Branch(label, p, times(weights[i], p)) for label, p in given]
        branches.append(Branch(belief.model.hypotheses.label(i), weights[i], None, leaves))
    if len(rows) < len(weights):
        branches.append(Branch(f"{len(weights) - len(rows):,} others", weights.without(rows).total()))
    return Tree(title, branches)
