"""Queries about the coefficients of a regression."""

import re
from collections.abc import Sequence
from contextlib import suppress
from math import inf, nan
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.numerics.probability import Probability
from bayescli.engine.summary import IntervalKind, Summary
from bayescli.errors import BayesError, quoted
from bayescli.results.view import View
from bayescli.spec.formula import Formula, Term, applied, is_claim, named
from bayescli.spec.formula_syntax import parse_formula
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import label_number


class Answers(NamedTuple):
    claims: dict[str, Probability]
    quantities: dict[str, Summary]


def answers(belief: Belief, names: Sequence[str], view: View) -> Answers:
    reader, found = _Reader(names), Answers({}, {})
    for text in view.queries:
        term = reader.read(text)
        if not isinstance(term, Formula) or not term.names:
            raise BayesError(f"{quoted(text)} names no coefficient", f"Write a claim, such as '{names[-1]} > 0'.")
        if is_claim(term):
            found.claims[text] = belief.probability(term)
            continue
        marginal = belief.marginal(term)
        summary, (low, high) = marginal.summary(view.interval), marginal.summary(IntervalKind()).interval
        # Such as a ratio, whose draws have a mean though it has none.
        wild = not summary.sd < high - low
        summary = summary._replace(mean=nan, sd=inf) if wild else summary
        found.quantities[text] = summary._replace(mode=None, interval_mass=view.interval.mass)
    return found


class _Reader:
    """A coefficient answers to its name; to `sex=male` and `sex[male]`; and to `sex`, if there are two categories."""

    def __init__(self, names: Sequence[str]) -> None:
        spellings: dict[str, list[str]] = {}
        for name in names:
            short = name.rpartition(" vs ")[0] or name
            column, _, category = short.partition("=")
            for spelling in {short, *([column, f"{column}[{category}]"] if short != name else [])}:
                spellings.setdefault(spelling, []).append(name)
        self._meanings = {spelling: own[0] for spelling, own in spellings.items() if len(own) == 1}
        self._meanings |= {name: name for name in names}
        self._spellings, self._names = Labels(self._meanings, "coefficient"), Labels(names, "coefficient")
        self._formulas: dict[Term, str] = {}
        for name in names:
            with suppress(BayesError):
                self._formulas[parse_formula(name, ())] = name
        self._formulas = {term: name for term, name in self._formulas.items() if not is_claim(term)}

    def read(self, text: str) -> Term:
        if (whole := self._side(text)) is not None:
            return whole
        if parts := re.fullmatch(r"([^<>]+)(<=|>=|<|>)([^<>]+)", text):
            left, right = self._side(parts[1]), self._side(parts[3])
            if left is not None and right is not None:
                return applied(parts[2], left, right)
        return self._resolved(parse_formula(text, self._meanings))

    def _side(self, text: str) -> Term | None:
        spelling = self._spellings.find(text)
        return named(self._meanings[spelling]) if spelling else label_number(text)

    def _resolved(self, term: Term) -> Term:
        if not isinstance(term, Formula):
            return term
        if term in self._formulas:
            return named(self._formulas[term])
        if term.operation in ("name", "text"):
            if spelling := self._spellings.find(term.word):
                return named(self._meanings[spelling])
            error = self._names.unknown(term.word)
            error.remedy += " In a longer formula, a name with spaces or marks goes in `backticks`."
            raise error
        if term.operation in ("==", "!="):
            raise BayesError("a coefficient is never exactly equal to a number", "Compare it with < or >.")
        return applied(term.operation, *map(self._resolved, term.parts))
