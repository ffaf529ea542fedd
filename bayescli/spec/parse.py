"""The top level of a spec."""

from collections.abc import Callable
from typing import Any

from bayescli.errors import BayesError, Note, Problems
from bayescli.spec.columns import read_predictors, with_columns
from bayescli.spec.decision import read_decision, read_repeatable
from bayescli.spec.evidence import read_evidence
from bayescli.spec.formula import Term
from bayescli.spec.hypotheses import read_hypotheses
from bayescli.spec.likelihoods import Stated, by_experiment, declared_outcomes, read_experiment
from bayescli.spec.nodes import Node, free_text
from bayescli.spec.numbers import require_count
from bayescli.spec.parameters import check_used, parameter_nodes, read_parameter, read_parameters
from bayescli.spec.regression import read_regression
from bayescli.spec.scale import with_scales
from bayescli.spec.scope import Findings, Scope
from bayescli.spec.syntax import read_yaml
from bayescli.spec.types import (
    UNNAMED,
    Evidence,
    Experiment,
    FileOptions,
    Hypothesis,
    Parameter,
    RegressionSpec,
    Spec,
    StoredFile,
)

VERSION = 1
# It is for editors, so it is left out of the keys that an error offers.
SCHEMA_KEY = "$schema"
_READING = ("encoding", "decimal", "header", "skip", "missing", "sheet", "categories")
FILE_KEYS = ("data_file", "column", "count_column", *_READING)
_COMMON = ("version", "title", "description", "levels", "cuts", "leakage", "decision", "data_file", *_READING)
TABLE_KEYS = (
    *("hypotheses", "parameters", "outcomes", "experiments", "likelihood", "evidence", "repeatable"),
    *("predictors", "censored", "by", "shared", "transition", "state"),
    *("data", "counts", "column", "count_column", *_COMMON),
)
REGRESSION_KEYS = ("model", "outcome", "predictors", "exposure", "count_column", "approximation", *_COMMON)


class FlawedSpec(Problems):
    """`readable` is the spec, if enough of it could be read to look for more problems."""

    readable: Spec | RegressionSpec | None = None


def parse_spec(
    source: str | Node, file: str, note: Note, overrides: dict[str, Node] | None = None
) -> Spec | RegressionSpec:
    """`source` is YAML text, or its nodes. `overrides` replace its levels, cuts or leakage, or `set` its numbers."""
    problems, overrides = FlawedSpec(), dict(overrides or {})
    settings = overrides.pop("set", None)
    fields: dict[str, Node] = {}
    with problems.gather():
        root = read_yaml(source, file, problems) if isinstance(source, str) else source
        fields = dict(root.mapping("a spec", "the one that `bayes example coins` prints"))
        if "version" in fields:
            _check_version(fields["version"])
        if overrides.keys() & {"levels", "cuts"}:
            fields = {key: node for key, node in fields.items() if key not in ("levels", "cuts")}
        fields |= overrides
        if settings:
            fields = _with_settings(Node(fields, root.file, root.line), fields, settings.items("set", ""))
        root = Node(fields, root.file, root.line)
        regression = "model" in fields or ("predictors" in fields and not fields.keys() & {"hypotheses", "parameters"})
        keys = REGRESSION_KEYS if regression else TABLE_KEYS
        if regression and "by" in overrides:
            # Scores may be told by group all the same.
            del fields["by"]
        if regression and "by" in fields:
            raise fields["by"].error("a regression has no groups", "List the column under predictors.")
        with problems.gather():
            own = {key: node for key, node in fields.items() if key != SCHEMA_KEY}
            Node(own, root.file, root.line).fields("the spec", "", keys)
        with problems.gather():
            free_text(fields, SCHEMA_KEY)
        scope = Scope(Findings(note, problems), {} if regression else parameter_nodes(fields), read_parameter)
        spec = (
            read_regression(root, fields, scope, _data_file(fields), _file_options(fields))
            if regression
            else _table(root, fields, scope)
        )
        if isinstance(spec, RegressionSpec) or spec.hypotheses or spec.parameters or spec.definitions:
            problems.readable = spec
    if problems.errors:
        problems.errors = _with_guesses(problems.errors, source, fields, file)
    problems.stop_if_any()
    return spec


def _with_guesses(errors: list[BayesError], source: str | Node, fields: dict[str, Node], file: str) -> list[BayesError]:
    """Where it is plain what was meant, that is said in place of the errors, which would mostly be its echoes."""
    from bayescli.spec.first_guesses import guesses, in_pasted_text

    if isinstance(source, str) and (pasted := in_pasted_text(source, errors, file)):
        return [pasted]
    refused = {error.place for error in errors}
    found = [guess for guess in guesses(fields) if guess.place in refused]
    return found or errors


def _check_version(node: Node) -> None:
    version = node.read("version", require_count)
    if version > VERSION:
        found = f"this spec is version {version}, and this bayes reads up to {VERSION}"
        raise node.error(found, "Upgrade bayes to open it.")
    if version < 1:
        raise node.error("there is no version 0", "Write version: 1, or leave it out.")


def _with_settings(root: Node, fields: dict[str, Node], given: list[Node]) -> dict[str, Node]:
    from bayescli.spec.settings import Settings

    settings = Settings(fields, given)
    if not settings.priors:
        return settings.fields
    if "state" in fields:
        raise fields["state"].error("this saved state has taken the place of the priors", "Remove it, to set them.")
    spec = parse_spec(Node(settings.fields, root.file, root.line), root.file, lambda _: None)
    assert isinstance(spec, Spec)
    return settings.with_priors(spec)


def _of_parameters(
    fields: dict[str, Node], scope: Scope
) -> tuple[tuple[Parameter, ...], dict[str, Term], dict[str, Experiment], Evidence]:
    if "likelihood" not in fields and ("evidence" not in fields or fields.keys() & {"outcomes", "experiments"}):
        remedy = "Add one at the top level: likelihood: {H: p}."
        raise fields["parameters"].error("the parameters have no likelihood", remedy)
    problems, experiments, evidence = Problems(), {}, {}
    with problems.gather():
        parameters, definitions = read_parameters(scope)
    with problems.gather():
        declared = declared_outcomes(fields) if "likelihood" in fields else {}
        nodes = by_experiment(fields["likelihood"], "", declared) if declared else {}
        for name, outcomes in declared.items():
            with problems.gather():
                experiments[name] = read_experiment(name, outcomes, [Stated(nodes[name], "", scope)])
    with problems.gather():
        if "evidence" in fields:
            evidence = read_evidence(fields["evidence"], {"": scope}, experiments)
    problems.stop_if_any()
    return parameters, definitions, experiments, evidence


def _table(root: Node, fields: dict[str, Node], scope: Scope) -> Spec:
    hypotheses: tuple[Hypothesis, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    definitions: dict[str, Term] = {}
    experiments: dict[str, Experiment] | None = None
    evidence: Evidence = {}
    decision = data_file = None
    options, problems = FileOptions(), scope.findings.problems
    if not fields.keys() & {"hypotheses", "parameters"}:
        problems.stop_if_any()
        raise root.error("the spec has no hypotheses, parameters or model", "For samples, run: bayes example")
    scope.findings.predictors = read_predictors(fields)
    with problems.gather():
        if "hypotheses" in fields:
            hypotheses, experiments, evidence = read_hypotheses(fields, scope)
        else:
            parameters, definitions, experiments, evidence = _of_parameters(fields, scope)
        experiments = with_scales(fields, experiments or {}, scope)
    with problems.gather():
        if "decision" in fields:
            written = fields["experiments"].value if "experiments" in fields else [UNNAMED]
            names = experiments if experiments is not None else written if isinstance(written, dict) else [UNNAMED]
            decision = read_decision(fields["decision"], names, scope)
    with problems.gather():
        if experiments is not None and not hypotheses and (decision or "decision" not in fields):
            check_used(parameters, scope.used)
    repeatable: frozenset[str] = frozenset()
    with problems.gather():
        if experiments is not None:
            repeatable = read_repeatable(
                fields.get("repeatable"), experiments, implied=bool(parameters) or "transition" in fields
            )
    with problems.gather():
        data_file, options = _data_file(fields), _file_options(fields)
    spec = Spec(
        root,
        free_text(fields, "title"),
        free_text(fields, "description"),
        hypotheses,
        parameters,
        definitions,
        experiments or {},
        evidence,
        decision,
        repeatable,
        fields.get("data"),
        fields.get("counts"),
        data_file,
        options,
        scope.findings.rational,
    )
    if experiments is not None and (hypotheses or parameters or definitions):
        with problems.gather():
            spec = with_columns(spec, fields, scope.findings)
            if fields.keys() & {"transition", "state"}:
                from bayescli.spec.change import read_change

                spec = spec._replace(change=read_change(fields, spec, scope))
    return spec._replace(rational=scope.findings.rational)


def _data_file(fields: dict[str, Node]) -> StoredFile | None:
    node = fields.get("data_file")
    return StoredFile(node.text("data_file"), node.place) if node else None


def _file_options(fields: dict[str, Node]) -> FileOptions:
    readers: dict[str, Callable[[Node], Any]] = {
        "decimal": lambda node: node.choice("decimal", ("point", "comma")),
        "header": lambda node: node.flag("header"),
        "skip": lambda node: node.read("skip", require_count),
        "missing": lambda node: (node.value,) if isinstance(node.value, str) else node.labels("missing", "[-999]"),
        "categories": lambda node: node.labels("categories", "[zip]"),
    }
    given = {key: node for key, node in fields.items() if key in FileOptions._fields}
    values: dict[str, Any] = {
        key: readers[key](node) if key in readers else node.text(key) for key, node in given.items()
    }
    return FileOptions(**values)
