"""Which of a table's columns a regression's predictors name."""

import re

from bayescli.data.layout import DataTable
from bayescli.errors import BayesError, quoted
from bayescli.spec.formula import name_of, names_in
from bayescli.spec.regression import factors_of, possible_columns
from bayescli.spec.types import Predictor, RegressionSpec


def columns_named(spec: RegressionSpec, table: DataTable) -> dict[str, bool | None]:
    """Whether each holds categories; None where only its cells can tell."""
    texts = [each.text for each in spec.predictors]
    table.look_for(name for name in possible_columns(spec.predictors) if name.isidentifier())
    whole_names = [text for text in texts if table.find(text) is not None]
    is_text: dict[str, bool | None] = {}
    for predictor in spec.predictors:
        if predictor.text not in whole_names:
            _check_formula(predictor, table)
        for factor in factors_of(predictor, whole_names).values():
            for name in sorted(factor.names):
                if table.index(name) == table.find(spec.outcome):
                    found = f"the predictor {quoted(predictor.text)} names the outcome"
                    raise BayesError(found, "Remove it.", predictor.place)
                listed_as_text = name in spec.file_options.categories or table.index(name) in table.categories
                kind = listed_as_text or None if name_of(factor) else name in predictor.texts
                if {kind, is_text.get(name)} == {True, False} or (
                    kind is False and name in spec.file_options.categories
                ):
                    found = f"{quoted(name)} holds categories in one place, and is a number in another"
                    raise BayesError(found, "Do one or the other.", predictor.place)
                is_text[name] = is_text.get(name) if kind is None else kind
            if factor.operation == "+" and all(map(name_of, factor.parts)):
                table.reading.note(
                    f"{predictor.place}: {quoted(predictor.text)} is one predictor, a sum; commas part two"
                )
    if spec.exposure is not None:
        if table.index(spec.exposure) == table.find(spec.outcome) or is_text.get(spec.exposure):
            raise BayesError(
                "the exposure must be a column of numbers, and not the outcome", "Name another.", spec.source.file
            )
        is_text[spec.exposure] = False
    return is_text


def _check_formula(predictor: Predictor, table: DataTable) -> None:
    """It is no column's name. Unless it is plainly meant as a formula, that is the fault."""
    text, factors = predictor.text, predictor.factors
    if isinstance(factors, BayesError):
        if re.fullmatch(r"\w+(:\w+)+", text):
            found = f"there is no column {quoted(text)}"
            raise BayesError(found, f"For an interaction, write {text.replace(':', ' * ')}.", predictor.place)
        if wrapped := re.fullmatch(r"(?:as\.)?(?:factor|C)\((\w+)\)", text):
            remedy = f"Write {wrapped[1]} alone, and add categories: [{wrapped[1]}]."
            raise BayesError(f"there is no column {quoted(text)}", remedy, predictor.place)
        if spaced := [name for name in table.header if " " in name and name in text and f"`{name}`" not in text]:
            name = max(spaced, key=len)
            if set(text.replace(name, "")) & set("(*^/+<>"):
                remedy = f"Put it in backticks: {text.replace(name, f'`{name}`')}"
                raise BayesError(f"in a formula, the name {quoted(name)} cannot have a space", remedy, predictor.place)
        if any(table.find(word) is not None for word in re.findall(r"\w+", text)) and set(text) & set("(*^/+"):
            raise factors
        table.index(text)
    elif all(table.find(name) is None for name in names_in(*factors.values())) and not set(text) & set("(*^`"):
        table.index(text)
