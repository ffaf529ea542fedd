"""What a worksheet must tell its reader, beside what its tables do."""

from collections.abc import Sequence

from bayescli.api.models import Model
from bayescli.api.options import Options
from bayescli.data.files import display_name
from bayescli.spec.types import Spec


def as_worksheet(models: Sequence[Model], options: Options, verb: str) -> Options:
    if not options.blank:
        return options
    from bayescli.spec.statements import decision_statements, statements

    specs = [model.spec for model in models if isinstance(model.spec, Spec)]
    if verb == "score" or len(specs) < len(models) or options.given("vary", "cases"):
        options.refuse("makes a worksheet of what can be worked by hand, which this cannot", "blank")
    # An update of one belief states its own model, and heads each step with its data.
    in_tables = verb == "update" and not any(model.has_groups for model in models)
    lines = []
    for model, spec in zip(models, specs, strict=True):
        own = [] if in_tables else statements(spec, with_rows=True)
        own += decision_statements(spec) if verb == "decide" else []
        own += [f"earlier data: {node.plain()}" for node in (spec.data, spec.counts) if node and not in_tables]
        lines += [f"{model.name}: {line}" for line in own] if len(models) > 1 else own
    if options.data and (not in_tables or options.steps is False):
        lines.append(f"data: {', '.join(options.data)}")
    if not in_tables:
        lines += (f"counts: {each if isinstance(each, str) else each.plain()}" for each in options.counts or ())
    lines += (f"data: as in {display_name(origin)}" for origin in options.data_file or ())
    lines += (f"the next result is at {case}" for case in options.at or ())
    return options._replace(problem=lines)
