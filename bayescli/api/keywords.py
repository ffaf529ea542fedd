"""The library's keywords, and how Python's values become the command's options."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from difflib import get_close_matches
from fractions import Fraction
from numbers import Integral
from typing import Any, Literal, TypeAlias, TypedDict

from bayescli import limits
from bayescli.api.options import Options
from bayescli.data.files import Frame, Origin
from bayescli.errors import BayesError, listed
from bayescli.spec.from_python import node_of, text_of, unwrapped

Scalar: TypeAlias = str | int | float | Fraction
Path: TypeAlias = str | os.PathLike[str]
# A path; or a data frame from pandas, polars or Arrow, a mapping of columns, or a list of records.
Table: TypeAlias = Any
Case: TypeAlias = str | Mapping[str, Scalar]


class SpecKeywords(TypedDict, total=False):
    set: str | Sequence[str] | Mapping[str, Any]


class DataKeywords(SpecKeywords, total=False):
    data: Scalar | Iterable[Any] | Table
    counts: str | Mapping[Any, Any]
    data_file: Path | Sequence[Path]
    column: str | int
    count_column: str | int
    encoding: str
    decimal: Literal["point", "comma"]
    header: bool
    skip: int
    missing: Scalar | Sequence[Scalar]
    sheet: str
    levels: str | Iterable[Scalar]
    cuts: str | Iterable[Scalar]
    leakage: Literal["keep", "fold", "truncate"]


class ReportKeywords(DataKeywords, total=False):
    digits: int
    fractions: bool
    show: str | Sequence[str]
    blank: bool


class ShowingKeywords(ReportKeywords, total=False):
    top: int | Literal["all"]
    explain: bool
    tree: bool
    words: Literal["kent", "ipcc", "icd203"]
    interval: Scalar
    hdi: bool
    quantiles: Scalar | Iterable[Scalar]


class UpdateKeywords(ShowingKeywords, total=False):
    steps: bool
    odds: Scalar
    by: str | int
    against: Scalar
    vary: str
    at: Case
    cases: Table
    query: str | Sequence[str]


class PredictKeywords(ShowingKeywords, total=False):
    next: int | str | Mapping[str, int]
    vary: str
    of: Scalar
    sequence: str | Iterable[Scalar]
    experiment: str
    by: str | int
    query: str | Sequence[str]
    at: Case | Sequence[Case]
    cases: Table


class DecideKeywords(ReportKeywords, total=False):
    at: Case
    cases: Table
    by: str | int
    explain: bool
    tree: bool
    depth: int
    next: int | str | Sequence[int]
    experiment: str
    highest: str
    lowest: str
    vary: str


class ScoreKeywords(ReportKeywords, total=False):
    test: Table
    folds: int
    loo: bool
    forecasts: Table | Sequence[Table]
    outcomes: str | Iterable[Any] | Mapping[Any, str]
    from_odds: bool
    by: str | int
    interval: Scalar


class SimulateKeywords(DataKeywords, total=False):
    n: int
    seed: int
    given: Scalar
    experiment: str
    by: str | int
    groups: int | str | Sequence[Scalar]
    at: Case | Sequence[Case]
    cases: Table


def options_of(verb: str, keywords: Mapping[str, Any], allowed: Iterable[str]) -> Options:
    """A keyword that is None was not given."""
    known = set(allowed)
    for name in keywords.keys() - known:
        guess = "".join(f" Did you mean '{near}'?" for near in get_close_matches(name, known, 1))
        raise TypeError(f"{verb}() got an unexpected keyword argument '{name}'.{guess}")
    values: dict[str, Any] = {}
    for name, value in keywords.items():
        try:
            if value is not None:
                values[name] = _CONVERSIONS.get(name, text_of)(unwrapped(value))
        except BayesError as error:
            raise error.at(name) from None
    if isinstance(values.get("data"), Frame):
        values["data_file"] = [values.pop("data"), *values.get("data_file", ())]
    values["given_hypothesis"] = values.pop("given", None)
    return Options(**values)


def _data(value: Any) -> list[str] | Frame:
    """Text is as if typed. A list of any length is a column of a table, so each item is one observation."""
    if isinstance(value, str) or not isinstance(value, Iterable | Sized):
        return [text_of(value)]
    if isinstance(value, set | frozenset | bytes):
        raise BayesError(f"a {type(value).__name__} cannot be data", "Give a list, in order, or counts.")
    return Frame("data", list(value) if isinstance(value, Iterator | range) else value)


def _table(name: str) -> Callable[[Any], Origin]:
    return lambda value: text_of(value) if isinstance(value, str | os.PathLike) else Frame(name, value)


def _several(convert: Callable[[Any], Any]) -> Callable[[Any], list[Any]]:
    return lambda value: list(map(convert, value if isinstance(value, list | tuple) else [value]))


def _forecasts(value: Any) -> list[Origin]:
    records = isinstance(value, list | tuple) and all(
        isinstance(row, Mapping) and not any(isinstance(cell, list | tuple) for cell in row.values()) for row in value
    )
    return _several(_table("forecasts"))([value] if records else value)


def _text_or_list(value: Any) -> str | list[str]:
    return list(map(text_of, value)) if isinstance(value, Iterable) and not isinstance(value, str) else text_of(value)


def _outcomes(value: Any) -> list[str | list[str]]:
    """One forecaster's columns, or a list of several forecasters'."""
    if isinstance(value, Mapping):
        return [[f"{text_of(outcome)}={text_of(column)}" for outcome, column in value.items()]]
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [text_of(value)]
    items = list(value)
    if any(isinstance(item, Mapping | list | tuple) for item in items):
        return [each for item in items for each in _outcomes(item)]
    texts = list(map(text_of, items))
    outcomes = {text.partition("=")[0] for text in texts}
    return list(texts) if len(outcomes) < len(texts) and all("=" in text for text in texts) else [texts]


def _case(value: Any) -> str | dict[str, str]:
    return {text_of(name): text_of(cell) for name, cell in value.items()} if hasattr(value, "items") else text_of(value)


def _settings(value: Any) -> list[Any]:
    if isinstance(value, Mapping):
        return [node_of({name: each}, "set") for name, each in value.items()]
    return _several(text_of)(value)


def _sizes(value: Any) -> str:
    if isinstance(value, Mapping):
        return ",".join(f"{text_of(name)}={_sizes(size)}" for name, size in value.items())
    return value if isinstance(value, str) else ",".join(map(str, _several(_whole(1, limits.NEXT))(value)))


def _flag(value: Any) -> bool:
    if text_of(value) not in ("true", "false") or isinstance(value, str):
        raise BayesError(f"{value!r} is not True or False", "Give one of them.")
    return bool(value)


def _whole(least: int, most: int = limits.COUNT) -> Callable[[Any], int]:
    def convert(value: Any) -> int:
        if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
            raise BayesError(f"{value!r} is not allowed here", f"Give a whole number from {least} to {most:,}.")
        return int(value)

    return convert


def _one_of(*choices: str) -> Callable[[Any], str]:
    def convert(value: Any) -> str:
        if text_of(value) not in choices:
            raise BayesError(f"{value!r} is not allowed here", f"Give {listed(choices, 'or')}.")
        return text_of(value)

    return convert


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "data": _data,
    "counts": lambda value: [value if isinstance(value, str) else node_of(value, "counts")],
    "data_file": _several(_table("data_file")),
    "cases": _table("cases"),
    "test": _table("test"),
    "forecasts": _forecasts,
    "outcomes": _outcomes,
    "set": _settings,
    "at": _several(_case),
    "decimal": _one_of("point", "comma"),
    "leakage": _one_of("keep", "fold", "truncate"),
    "words": _one_of("kent", "ipcc", "icd203"),
    "skip": _whole(0),
    "digits": _whole(1, limits.DIGITS),
    "next": _sizes,
    "depth": _whole(1, limits.DEPTH),
    "folds": _whole(2),
    "n": _whole(1, limits.SIMULATED),
    "seed": _whole(0),
    **dict.fromkeys(("missing", "query"), _several(text_of)),
    **dict.fromkeys(("levels", "cuts", "sequence", "quantiles", "show", "groups"), _text_or_list),
    **dict.fromkeys(("header", "fractions", "explain", "tree", "hdi", "steps", "loo", "from_odds", "blank"), _flag),
}
