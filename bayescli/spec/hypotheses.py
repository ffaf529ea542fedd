"""Named hypotheses: their priors, their own parameters, and their likelihoods."""

from fractions import Fraction

from bayescli.errors import Problems, quoted
from bayescli.spec.evidence import read_evidence
from bayescli.spec.likelihoods import Stated, by_experiment, declared_outcomes, read_experiment
from bayescli.spec.nodes import Node, free_text
from bayescli.spec.numbers import label_number, number_text
from bayescli.spec.parameters import check_used, parameter_nodes, read_parameters
from bayescli.spec.probabilities import prior_shares
from bayescli.spec.scope import Scope
from bayescli.spec.types import Evidence, Experiment, Hypothesis

KEYS = ("prior", "weight", "likelihood", "parameters", "title", "description")
_EXAMPLE = "A: {prior: 0.5, likelihood: {H: 0.6, T: 0.4}}"

Bodies = dict[str, dict[str, Node]]


def read_hypotheses(
    fields: dict[str, Node], scope: Scope
) -> tuple[tuple[Hypothesis, ...], dict[str, Experiment], Evidence]:
    problems, where = Problems(), fields["hypotheses"]
    entries = entries_of(where)
    bodies: Bodies = {}
    scopes = dict.fromkeys(entries, scope)
    for name, node in entries.items():
        with problems.gather():
            body = node.fields(f"hypothesis {quoted(name)}", _EXAMPLE, KEYS) if node.value else {}
            if own := parameter_nodes(body):
                scopes[name] = scope.with_more(own)
            bodies[name] = body
    # What is wrong with one hypothesis would be reported again as something missing from it.
    whole = len(bodies) == len(entries)
    hypotheses: list[Hypothesis] = []
    experiments: dict[str, Experiment] = {}
    evidence: Evidence = {}
    with problems.gather():
        priors = _priors(entries, bodies, where, scope) if whole else []
        for (name, body), prior in zip(bodies.items(), priors, strict=False):
            own_parameters = read_parameters(scopes[name]) if scopes[name].nodes else ((), {})
            texts = free_text(body, "title"), free_text(body, "description")
            hypotheses.append(Hypothesis(name, prior, *texts, *own_parameters))
    with problems.gather():
        if any("likelihood" in body for body in (fields, *bodies.values())) or "evidence" not in fields:
            experiments = _experiments(fields, entries, bodies, scopes)
        elif whole and (key := next((k for k in ("outcomes", "experiments") if k in fields), None)):
            raise fields[key].error(f"{key} is given, but no hypothesis has a likelihood", f"Add them: {_EXAMPLE}.")
    with problems.gather():
        if "evidence" in fields:
            evidence = read_evidence(fields["evidence"], scopes, experiments)
    problems.stop_if_any()
    if "likelihood" in fields and all("likelihood" in body for body in bodies.values()):
        raise fields["likelihood"].error("every hypothesis has a likelihood of its own", "Remove this one, or theirs.")
    _check_parameters(hypotheses, scope, scopes)
    return tuple(hypotheses), experiments, evidence


def entries_of(where: Node) -> dict[str, Node]:
    if not where.value:
        raise where.error("there are no hypotheses", f"Add one, such as {_EXAMPLE}.")
    if not isinstance(where.value, list):
        return where.mapping("hypotheses", _EXAMPLE)
    entries: dict[str, Node] = {}
    for item in where.value:
        body = dict(item.value) if isinstance(item.value, dict) else {"name": item}
        if "name" not in body:
            raise item.error("this hypothesis has no name", "Write it like - {name: fair, prior: 0.5, ...}.")
        name = body.pop("name").text("the name")
        if name in entries:
            raise item.error(f"{quoted(name)} is given twice, first on line {entries[name].line}", "Rename one.")
        entries[name] = Node(body, item.file, item.line)
    return entries


def _priors(entries: dict[str, Node], bodies: Bodies, where: Node, scope: Scope) -> list[Fraction]:
    given = [(key, body[key]) for body in bodies.values() for key in ("prior", "weight") if key in body]
    if not given:
        return [Fraction(1, len(bodies))] * len(bodies)
    key = given[0][0]
    for other, node in given:
        if other != key:
            raise node.error("prior and weight are mixed", "Use prior on every hypothesis, or weight on every one.")
    for name, body in bodies.items():
        if key not in body:
            raise entries[name].error(
                f"{quoted(name)} has no {key}, though others do",
                _missing_prior(key, [node for _, node in given], len(bodies)),
            )
    return prior_shares([node for _, node in given], key, where, scope)


def _missing_prior(key: str, given: list[Node], hypotheses: int) -> str:
    rest = 1 - sum(label_number(str(node.value)) or 1 for node in given)
    example = f", such as prior: {number_text(Fraction(rest))}" * (
        key == "prior" and rest > 0 and hypotheses == len(given) + 1
    )
    return f"Give it one{example}; or give none, to make them equally likely."


def _experiments(
    fields: dict[str, Node], entries: dict[str, Node], bodies: Bodies, scopes: dict[str, Scope]
) -> dict[str, Experiment]:
    problems = Problems()
    declared = declared_outcomes(fields)
    stated: dict[str, list[Stated]] = {name: [] for name in declared}
    for name, body in bodies.items():
        with problems.gather():
            likelihood = body.get("likelihood") or fields.get("likelihood")
            if likelihood is None:
                raise entries[name].error(f"{quoted(name)} has no likelihood", f"Write it like {_EXAMPLE}.")
            owner = f" of '{name}'"
            for experiment, node in by_experiment(likelihood, owner, declared).items():
                stated[experiment].append(Stated(node, owner, scopes[name]))
    experiments = {}
    for name, outcomes in declared.items():
        with problems.gather():
            experiments[name] = read_experiment(name, outcomes, stated[name])
    problems.stop_if_any()
    return experiments


def _check_parameters(hypotheses: list[Hypothesis], shared: Scope, scopes: dict[str, Scope]) -> None:
    """A top-level parameter need only be named by one of them."""
    with_parameters = [each for each in hypotheses if each.parameters]
    anywhere = shared.nodes.keys() & {name for each in with_parameters for name in scopes[each.name].used}
    for hypothesis in with_parameters:
        check_used(hypothesis.parameters, scopes[hypothesis.name].used | anywhere)
