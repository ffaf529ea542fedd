"""What might the data look like?"""

import secrets
from fractions import Fraction
from typing import Any

from bayescli import limits
from bayescli.api.learning import cases_asked, check_file_options, learned
from bayescli.api.models import Answer, Model
from bayescli.api.options import NOT_WITH_PREDICTORS, ONLY_WITH_PREDICTORS, Options
from bayescli.api.session import Session
from bayescli.data.count_tables import NONE
from bayescli.engine.beliefs.base import Belief
from bayescli.engine.questions.learn import placed
from bayescli.engine.questions.simulate import Schedule, simulated, simulated_groups
from bayescli.engine.rows import case_of
from bayescli.errors import BayesError
from bayescli.lazy import Array, np
from bayescli.results.simulate import Drawn, Simulated
from bayescli.results.view import Audience
from bayescli.spec.formula import names_in, substituted
from bayescli.spec.labels import Labels, folded
from bayescli.spec.observations import Observations, value_text
from bayescli.spec.types import UNNAMED, FileOptions, Spec

_ROUNDS = 10


def simulate(session: Session, model: Model, options: Options, audience: Audience) -> Answer:
    check_file_options(options, [model])
    options.check_cases()
    seed = secrets.randbelow(1_000_000) if options.seed is None else options.seed
    # A case in a file is one observation, unless more are asked for.
    options = options._replace(n=options.n or (_ROUNDS if options.cases is None else 1))
    draw = _of_hypotheses if isinstance(model.spec, Spec) else _of_a_regression
    truth, columns = draw(session, model, options, np.random.default_rng(seed))
    record = Simulated(options.view(audience), seed, truth, columns)
    return Answer(record, lambda other: record._replace(view=options.view(other)))


def _of_hypotheses(
    session: Session, model: Model, options: Options, random: "np.random.Generator"
) -> tuple[Drawn, dict[str, list[Any]]]:
    spec, reading = model.spec, session.reading(options)
    assert isinstance(spec, Spec) and options.n
    if not spec.experiments:
        raise BayesError(
            "evidence is known only on a relative scale, so it cannot be drawn",
            "Give each hypothesis a likelihood row.",
            spec.source.file,
        )
    learner, earlier = learned(session, model, options, reading)
    start = learner.belief.grouping.new if learner.belief.grouping else learner.belief
    if options.given_hypothesis and not start.listed:
        example = options.given_hypothesis if "=" in options.given_hypothesis else f"{spec.parameters[0].name}=0.3"
        raise BayesError("there is no list of hypotheses to name one of", f"Write --set {example}.", "--given")
    if not (learner.belief.proper or learner.belief.grouping):
        settings = " ".join(f"--set {each.name}=1" for each in spec.parameters)
        remedy = f"Give data, a proper prior, or values, as in {settings}."
        raise BayesError("the belief is improper, so nothing can be drawn from it", remedy, spec.source.file)
    names = list(spec.experiments)
    if names == [UNNAMED]:
        options.refuse("picks one of several experiments, and this spec names none", "experiment")
    names = options.chosen_among(names)
    if not spec.columns.predictors:
        options.refuse(ONLY_WITH_PREDICTORS, "at", "cases")
    cases = cases_asked(spec, options, list(spec.columns.predictors), reading)
    schedule = Schedule(names, options.n, [case_of(cases, row) for row in range(len(cases))] if cases else [{}])
    groups = _groups(learner.belief, options)
    _check_size(schedule.size * max(len(groups), 1))

    with placed("--given" if options.given_hypothesis else spec.source.file):
        if groups:
            truth, results = simulated_groups(
                spec, learner.belief, earlier.seen, options.given_hypothesis, groups, schedule, random
            )
        else:
            truth, results = simulated(spec, learner.belief, earlier.seen, options.given_hypothesis, schedule, random)

    cells = results.reshape(-1, len(names))
    for own, experiment in zip(cells.T, map(spec.experiments.__getitem__, names), strict=True):
        own[:] = _rounded(own) if experiment.kind == "measurements" else own
        if experiment.scale and not all(
            experiment.scale.reach[0] <= value <= experiment.scale.reach[1] for value in own
        ):
            session.note("some values lie off the scale, which is the model's leakage; bayes update would refuse them")
    return truth, _columns(spec, names, cells, groups, cases, options.n)


def _columns(
    spec: Spec, names: list[str], cells: Array, groups: list[str], cases: Observations | None, rounds: int
) -> dict[str, list[Any]]:
    """As the spec would read them from a file."""
    keys, size = FileOptions() if spec.data_file else spec.file_options, cells.size
    columns: dict[str, list[Any]] = {}
    if spec.columns.by:
        columns[spec.columns.by] = np.repeat(groups, size // len(groups)).tolist()
    for name, column in cases.columns.items() if cases else ():
        columns[name] = np.tile(column.repeat(rounds * len(names)), max(len(groups), 1)).tolist()
    if keys.count_column and folded(keys.count_column) != NONE:
        columns[keys.count_column] = [1] * size
    if (censored := spec.columns.censored) is not None:
        settings = (dict.fromkeys(sorted(names_in(censored)), Fraction(value)) for value in (0, 1, 2))
        whole = next((each for each in settings if not substituted(censored, each)), {})
        columns = {name: [int(value)] * size for name, value in whole.items()} | columns
    if len(spec.experiments) > 1:
        results = [
            f"{name}={value_text(value)}" for row in cells.tolist() for name, value in zip(names, row, strict=True)
        ]
    else:
        results = cells.ravel().tolist()
    return columns | {keys.column or ("result" if columns else ""): results}


def _groups(belief: Belief, options: Options) -> list[str]:
    if not belief.grouping:
        if options.groups:
            raise BayesError("--groups needs a name for their column", "Add --by group.")
        return []
    names = options.groups.split(",") if isinstance(options.groups, str) else options.groups or belief.grouping.names
    if len(names) == 1 and options.groups and names[0].isdecimal():
        if not 1 <= int(names[0]) <= limits.PREDICTIONS:
            raise BayesError(f"there can be from 1 to {limits.PREDICTIONS:,} groups", "Ask for fewer.", "--groups")
        names = [f"g{i + 1}" for i in range(int(names[0]))]
    if not names or not all(map(str.strip, names)):
        raise BayesError("there are no groups to draw for", "Give --groups 8, or their names: --groups old,new.")
    known = Labels(belief.grouping.names, "group")
    return list(dict.fromkeys(known.find(name) or name.strip() for name in names))


def _of_a_regression(
    session: Session, model: Model, options: Options, random: "np.random.Generator"
) -> tuple[Drawn, dict[str, list[Any]]]:
    from bayescli.api.training import cases_at, check_options, training_of

    assert options.n
    check_options(options)
    options.refuse(NOT_WITH_PREDICTORS, "experiment", "groups", "given_hypothesis")
    reading = session.reading(options)
    training = training_of(session, model, options, reading)
    cases = (
        cases_at(options, training, [training])
        if options.cases is None
        else training.read(options.cases, reading, False).rows
    )
    _check_size(len(cases) * options.n)
    cases = cases.take(np.arange(len(cases)).repeat(options.n))
    truth, outcomes = training.fitted(session.note)[0].simulate(cases, random)
    columns = {name: column.tolist() for name, column in cases.columns.items()}
    results = _rounded(outcomes) if training.spec.model.predicts == "measurements" else outcomes.tolist()
    return Drawn(*truth), columns | {training.spec.outcome: results}


def _check_size(size: int) -> None:
    if size > limits.SIMULATED:
        raise BayesError(f"that is {size:,} observations; the limit is {limits.SIMULATED:,}", "Ask for fewer.", "--n")


def _rounded(values: Array) -> list[float]:
    """To about five digits of their spread, but never to a whole number that may be the edge of their range."""
    x = values.astype(float)
    spread = np.minimum(np.abs(x), np.subtract(*np.quantile(x, [0.75, 0.25]))) if len(x) > 3 else np.abs(x) / 1000
    scale = 10.0 ** np.clip(4 - np.floor(np.log10(spread)), 0, 22)
    short = np.rint(x * scale) / scale
    rounded: list[float] = np.where((short % 1 == 0) & (np.abs(x) < 2), x, short).tolist()
    return rounded
