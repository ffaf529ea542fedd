"""How good were the predictions?"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from bayescli.engine.numerics.column import LogColumn
from bayescli.engine.questions.comparison import compare
from bayescli.engine.rules import BayesTable, bayes_table
from bayescli.engine.score_totals import ScoreTotals
from bayescli.lazy import np
from bayescli.results.score import SCORES, ModelScore, Scored
from bayescli.results.view import View
from bayescli.spec.numbers import label_number


def scored(totals: Sequence[ScoreTotals], method: str, view: View, by: str | None) -> Scored:
    models, table = _models(totals, view)
    comparisons = [each for a, b in combinations(totals, 2) for each in compare(a, b, view.interval.mass)]
    names = sorted(totals[0].groups, key=lambda name: (label_number(name) is None, label_number(name) or 0, name))
    groups = {name: _models([each.groups[name] for each in totals], view)[0] for name in names}
    # Forecasts multiply into a likelihood only if each learned from the cases before it.
    return Scored(
        view, method, "probability" if method == "ahead" else "weight", models, table, comparisons, by, groups
    )


def _models(totals: Sequence[ScoreTotals], view: View) -> tuple[list[ModelScore], BayesTable]:
    prior = LogColumn(np.zeros(len(totals))).normalised()
    table = bayes_table(prior, LogColumn(np.array([-each.sums[0] for each in totals])))
    models = [
        ModelScore(
            each.name,
            each.n,
            dict(zip(SCORES, each.means, strict=True)),
            dict(zip(SCORES, each.skill, strict=True)),
            each.leaked / each.n,
            each.calibration(view.interval.mass),
            each.decomposition(),
            table.posterior[i] if table.posterior else None,
            each.surprise,
        )
        for i, each in enumerate(totals)
    ]
    return models, table
