"""What happens next?"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayescli import limits
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.forecast import Forecast
from bayescli.engine.questions.ahead import count_forecast, sequence_probability
from bayescli.engine.questions.formulas import Query
from bayescli.engine.questions.outlook import outlook, trees
from bayescli.errors import Note
from bayescli.results.cases import SIDE_BY_SIDE, ModelCases
from bayescli.results.predict import Ordered, Prediction
from bayescli.results.view import View
from bayescli.spec.observations import Observation, Observations
from bayescli.spec.types import RegressionSpec


class Asked(NamedTuple):
    experiments: Sequence[str]
    # By experiment, the result to count among the next `trials`.
    targets: Mapping[str, Observation]
    trials: int
    sequence: Sequence[Observation]
    claims: Sequence[Query]


def predictions(
    model: str, prior: Belief, belief: Belief, n: int, asked: Asked, view: View, note: Note
) -> list[Prediction]:
    """After `n` observations."""
    beliefs = {"prior": prior} | ({"posterior": belief} if n else {})
    beliefs = {which: each for which, each in beliefs.items() if each.proper or each is belief}
    queries = {}
    if asked.claims:
        from bayescli.engine.questions.next_results import chance_ahead

        queries = {each.text: chance_ahead(belief.ahead, each.term) for each in asked.claims}
    if not asked.experiments:
        drawn = {which: trees(each, [], view) for which, each in beliefs.items()}
        return [Prediction(model, n, None, trees=drawn, queries=queries)]
    sequence = None
    if asked.sequence:
        sequence = Ordered(list(map(str, asked.sequence)), sequence_probability(belief, asked.sequence))
    # The summary that is shown is of the belief now, so the prior's is not worked out.
    plain = view._replace(audience=view.audience._replace(tables=False))
    found = []
    for name in asked.experiments:
        # Here the prediction is the answer, so one that cannot be listed is an error.
        _ = belief.predictive(name).forecast
        now = outlook(belief, name, plain, note)._replace(summary=belief.predictive(name).summary(view.interval))
        target = asked.targets.get(name)
        found.append(
            Prediction(
                model,
                n,
                now,
                outlook(prior, name, plain, note) if len(beliefs) > 1 else None,
                count_forecast(belief, target, asked.trials, view.interval) if target else None,
                sequence,
                {which: trees(each, [name], view) for which, each in beliefs.items()},
                {which: each.predictive(name) for which, each in beliefs.items()},
                queries,
            )
        )
    return found


def case_predictions(
    model: str, spec: RegressionSpec, belief: Belief, cases: Observations, view: View, note: Note
) -> ModelCases:
    for doubt in belief.doubts(cases):
        note(doubt)
    forecasts, distribution, tolerance, summarise, listing = belief.for_cases(cases)
    # A row of CSV has the levels, or else the summaries.
    in_csv = view.audience.tables and not view.for_people
    summaries = summarise(view.interval) if summarise and not (in_csv and forecasts) else {}
    listings: list[Forecast | None] = []
    if listing and (view.audience.figure or not in_csv):
        size = len(cases) if len(cases) <= limits.LISTED_CASES and not view.audience.tables else 0
        listings = list(map(listing, range(size or min(len(cases), SIDE_BY_SIDE))))
        if None in listings or not (size or view.audience.tables):
            note("there are too many counts or cases to give each count's probability; group them with cuts")
    return ModelCases(model, spec, cases, forecasts, distribution, summaries, tolerance, listings)
