"""A verb's options, under headings."""

from typing import Any

_QUESTION = "The question"
# An option that is not named here is part of the question.
HEADINGS = {
    "Data": "--data --counts --data-file --column --count-column --by",
    _QUESTION: "",
    "Changing the model": "--set --vary --levels --cuts --leakage",
    "What to show": "--explain --tree --steps --top --words --interval --hdi --quantiles --show --blank",
    "Output": "--format --json --output --plot --panel --digits --fractions",
    "If a file is misread": "--header --skip --missing --decimal --encoding --sheet",
    "Help": "--help",
}


def write_options(parameters: list[Any], context: Any, formatter: Any) -> None:
    heading_of = {name: heading for heading, names in HEADINGS.items() for name in names.split()}
    sections: dict[str, list[tuple[str, str]]] = {heading: [] for heading in ("Arguments", *HEADINGS)}
    for each in parameters:
        if each.param_type_name == "argument":
            heading = "Arguments"
        else:
            heading = heading_of.get(max(each.opts, key=len), _QUESTION)
        sections[heading].append(each.get_help_record(context))
    for heading, records in sections.items():
        if records:
            with formatter.section(heading):
                formatter.write_dl(records)
