"""Named hypotheses: their priors, likelihoods and evidence."""

from fractions import Fraction

from bayescli.errors import Problems, quoted
from bayescli.spec.labels import folded
from bayescli.spec.likelihoods import by_experiment, declared_outcomes, read_experiment
from bayescli.spec.nodes import Node, free_text
from bayescli.spec.probabilities import Findings, prior_shares, weight
from bayescli.spec.types import Experiment, Hypothesis

KEYS = ("prior", "weight", "likelihood", "title", "description")
_EXAMPLE = "A: {prior: 0.5, likelihood: {H: 0.6, T: 0.4}}"

Evidence = dict[str, tuple[Fraction, ...]]


def read_hypotheses(
    fields: dict[str, Node], findings: Findings
) -> tuple[tuple[Hypothesis, ...], dict[str, Experiment], Evidence]:
    where = fields["hypotheses"]
    if "likelihood" in fields:
        raise fields["likelihood"].error(
            "a top-level likelihood goes with parameters", f"Give each hypothesis its own: {_EXAMPLE}."
        )
    problems = Problems()
    entries = _entries(where)
    bodies: dict[str, dict[str, Node]] = {}
    for name, node in entries.items():
        with problems.gather():
            bodies[name] = node.fields(f"hypothesis {quoted(name)}", _EXAMPLE, KEYS) if node.value else {}
    # What is wrong with one hypothesis would be reported again as something missing from it.
    whole = len(bodies) == len(entries)
    hypotheses: tuple[Hypothesis, ...] = ()
    experiments: dict[str, Experiment] = {}
    evidence: Evidence = {}
    with problems.gather():
        if whole:
            hypotheses = tuple(
                Hypothesis(name, prior, free_text(body, "title"), free_text(body, "description"))
                for (name, body), prior in zip(bodies.items(), _priors(entries, bodies, where, findings), strict=True)
            )
    with problems.gather():
        if any("likelihood" in body for body in bodies.values()) or "evidence" not in fields:
            experiments = _experiments(fields, entries, bodies, findings)
        elif whole and (key := next((k for k in ("outcomes", "experiments") if k in fields), None)):
            raise fields[key].error(f"{key} is given, but no hypothesis has a likelihood", f"Add them: {_EXAMPLE}.")
    with problems.gather():
        if "evidence" in fields:
            evidence = _evidence(fields["evidence"], entries, experiments)
    problems.stop_if_any()
    return hypotheses, experiments, evidence


def _entries(where: Node) -> dict[str, Node]:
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


def _priors(
    entries: dict[str, Node], bodies: dict[str, dict[str, Node]], where: Node, findings: Findings
) -> list[Fraction]:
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
                "Give it one, or none any to make them equally likely.",
            )
    return prior_shares([node for _, node in given], key, where, findings)


def _experiments(
    fields: dict[str, Node], entries: dict[str, Node], bodies: dict[str, dict[str, Node]], findings: Findings
) -> dict[str, Experiment]:
    problems = Problems()
    declared = declared_outcomes(fields)
    nodes: dict[str, dict[str, Node]] = {name: {} for name in declared}
    for name, body in bodies.items():
        with problems.gather():
            if "likelihood" not in body:
                raise entries[name].error(f"{quoted(name)} has no likelihood", f"Write it like {_EXAMPLE}.")
            owner = f" of '{name}'"
            for experiment, node in by_experiment(body["likelihood"], owner, declared).items():
                nodes[experiment][owner] = node
    experiments = {}
    for name, outcomes in declared.items():
        with problems.gather():
            experiments[name] = read_experiment(name, outcomes, nodes[name], (), findings)
    problems.stop_if_any()
    return experiments


def _evidence(where: Node, names: dict[str, Node], experiments: dict[str, Experiment]) -> Evidence:
    example = "{" + ", ".join(f"{name}: ..." for name in list(names)[:4]) + "}"
    columns = where.mapping("evidence", f"seen: {example}")
    if not columns:
        raise where.error("evidence is empty", f"Write it like seen: {example}.")
    taken = {folded(label) for each in experiments.values() for label in (each.name, *each.outcomes)}
    problems = Problems()
    evidence = {}
    for name, node in columns.items():
        with problems.gather():
            if folded(name) in taken:
                raise node.error(f"{quoted(name)} is also an outcome or experiment", "Rename the evidence.")
            column = node.fields(f"the evidence {quoted(name)}", example, names, names)
            evidence[name] = tuple(weight(column[hypothesis], quoted(hypothesis)) for hypothesis in names)
    problems.stop_if_any()
    return evidence
