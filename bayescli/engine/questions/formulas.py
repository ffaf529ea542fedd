"""What the text of a query means: a claim, or a quantity."""

from __future__ import annotations

import re
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.hypotheses import groups_in, hypotheses_in, hypothesis_term, in_group
from bayescli.errors import BayesError, quoted
from bayescli.spec.decision import NEXT
from bayescli.spec.formula import Formula, Term, applied, formulas_in, is_claim, name_of, named, names_in, substituted
from bayescli.spec.labels import Labels, code_of
from bayescli.spec.numbers import label_number
from bayescli.spec.types import Experiment, Spec

# No parameter's name has an equals sign.
_RESULT = "result="


class Query(NamedTuple):
    text: str
    term: Term
    is_claim: bool


def result_term(experiment: str) -> Formula:
    """Its next result."""
    return named(_RESULT + experiment)


def results_in(term: Term) -> list[str]:
    return sorted(name.removeprefix(_RESULT) for name in names_in(term) if name.startswith(_RESULT))


def outcome_values(experiment: Experiment) -> dict[str, Fraction]:
    """What each outcome is in a formula: the number that it reads as; or for words, a code that only it equals."""
    numbers = {label: number for label in experiment.outcomes if (number := label_number(label)) is not None}
    if len(set(numbers.values())) == len(experiment.outcomes):
        return numbers
    return {label: code_of(f"'{label}") for label in experiment.outcomes}


def definitions_of(spec: Spec, belief: Belief) -> dict[str, Term]:
    """What its fixed and derived parameters stand for, unless that differs by hypothesis."""
    return dict(spec.hypotheses[0].definitions if spec.hypotheses and not belief.given else spec.definitions)


class Reader:
    def __init__(
        self, spec: Spec, belief: Belief, results: bool = False, case: Mapping[str, Term] | None = None
    ) -> None:
        """With `results`, an experiment's name stands for its next result."""
        self._belief = belief
        self._experiments = belief.experiments
        self._names_any = False
        self._case, self._predictors = case or {}, spec.columns.predictors
        self._shared = spec.columns.shared if belief.grouping else None
        belief = belief.grouping.new if belief.grouping else belief
        beliefs = [belief, *belief.given.values()]
        quantities = list(dict.fromkeys(each for own in beliefs for each in own.quantities()))
        self._meanings: dict[str, Term] = {}
        if results:
            self._meanings |= {name or NEXT: result_term(name) for name in belief.experiments}
        self._meanings |= {each.name: hypothesis_term(each.name) for each in spec.hypotheses}
        if len({each.parameter for each in quantities}) == 1:
            self._meanings |= {each.share: each.term for each in quantities if each.share}
        self._meanings |= {name: named(name) for own in spec.hypotheses for name in own.definitions}
        self._meanings |= {str(each): each.term for each in quantities} | definitions_of(spec, belief)
        self._names = Labels(self._meanings, "hypothesis" if spec.hypotheses and not quantities else "parameter")

    def query(self, text: str) -> Query:
        term, typed_as_claim = self._read(text)
        term = substituted(term, self._case)
        if absent := names_in(term).intersection(self._predictors):
            raise BayesError(f"{quoted(text)} depends on {quoted(min(absent))}", "Give a case with its value.")
        if not names_in(term) and not (typed_as_claim and self._names_any):
            example = f"{next(iter(self._meanings), 'p')}>0.5"
            raise BayesError(
                f"{quoted(text)} names nothing that is unknown", f"Write a claim, in quotes, such as '{example}'."
            )
        self._check_words(term)
        return Query(text, term, typed_as_claim or is_claim(term) or name_of(term) in hypotheses_in(term))

    def claim(self, text: str) -> Query:
        """A listed hypothesis by its label, or any claim."""
        if self._belief.listed:
            hypotheses = self._belief.listed.hypotheses
            try:
                label = hypotheses.label(hypotheses.index(text))
                return Query(label, hypothesis_term(label), True)
            except BayesError:
                if not re.search(r"[<>(≤≥≠]|[=!]=|\b(and|or|not)\b", text) and not self._names.find(text):
                    raise
        query = self.query(text)
        if not query.is_claim:
            raise BayesError(f"{quoted(text)} is a number, and not a claim", f"Compare it, as in '{text} > 0.5'.")
        return query

    def _read(self, text: str) -> tuple[Term, bool]:
        """A whole name comes first, and then two names or numbers with a sign between, whatever marks they have."""
        self._names_any = False
        if (inner := re.fullmatch(r"\s*Pr?\(([^()]+)\)\s*", text)) and not self._names.find(text):
            raise BayesError(f"{quoted(text)} needs no P(...)", f"Write the claim alone: '{inner[1]}'.")
        if (whole := self._side(text)) is not None:
            return whole, False
        if parts := re.fullmatch(r"([^<>]+)(<=|>=|<|>)([^<>]+)", text):
            left, right = self._side(parts[1]), self._side(parts[3])
            if left is not None and right is not None:
                return applied(parts[2], left, right), True
        from bayescli.spec.formula_syntax import parse_formula

        typed = parse_formula(text, self._meanings)
        return self._resolved(typed), is_claim(typed)

    def _side(self, text: str) -> Term | None:
        number = None if text.strip() in self._meanings and not self._belief.quantities() else label_number(text)
        if number is None and (name := self._names.find(text)):
            self._names_any = True
            return self._meanings[name]
        return number

    def _resolved(self, term: Term) -> Term:
        if not isinstance(term, Formula):
            return term
        if term.operation == "name":
            self._names_any = True
            return self._named(term.word)
        if term.operation == "text":
            raise BayesError(
                f'"{term.word}" has no result to be compared with', 'Write it like next == "H", in bayes predict.'
            )
        if term.operation in ("==", "!="):
            for first, second in (term.parts, term.parts[::-1]):
                if (outcome := self._outcome(first, second)) is not None:
                    return applied(term.operation, self._resolved(first), outcome)
        return applied(term.operation, *map(self._resolved, term.parts))

    def _named(self, word: str) -> Term:
        """`p[new]` is one group's."""
        name, bracket, group = word.removesuffix("]").partition("[")
        if not bracket or self._names.find(word):
            return self._meanings[self._require(word)]
        if self._shared is None:
            raise BayesError(f"{quoted(word)} names a group, and there are none", "Say which column names the groups.")
        meaning, group = self._meanings[self._require(name)], group.strip()
        group = group[1:-1] if group[0] in "\"'" else group
        own = names_in(meaning).difference(self._shared, self._predictors)
        if not own or results_in(meaning):
            raise BayesError(f"no group has a {quoted(name)} of its own to ask about", f"Write {name} alone.")
        return substituted(meaning, {each: in_group(each, group) for each in own})

    def is_of_each_group(self, term: Term) -> bool:
        """Whether it names what each group has of its own, without saying whose."""
        bare = names_in(term).difference(self._shared or (), groups_in(term))
        if self._shared is not None and bare and groups_in(term):
            raise BayesError(
                f"{quoted(min(bare))} does not say whose it is", f"Name its group, as in {min(bare)}[new]."
            )
        return self._shared is not None and bool(bare)

    def _require(self, word: str) -> str:
        if name := self._names.find(word):
            return name
        error = self._names.unknown(word)
        if marked := [each for each in self._meanings if word in re.split(r"[^\w.]+", each)]:
            error.remedy = f"Inside a longer formula, write `{marked[0]}` in backticks."
        elif word in (name or NEXT for name in self._experiments):
            error.remedy = "To ask about a next result, use bayes predict."
        raise error

    def _outcome(self, result: Term, label: Term) -> Fraction | None:
        """If one is a next result with listed outcomes, and the other is one of them, in quotes or not."""
        name = self._names.find(name_of(result) or "")
        experiments = [self._experiments[each] for each in results_in(self._meanings[name])] if name else []
        if not experiments or experiments[0].kind != "labels" or not isinstance(label, Formula):
            return None
        outcomes = Labels(experiments[0].outcomes, "outcome")
        if label.operation == "text" or (label.operation == "name" and not self._names.find(label.word)):
            return outcome_values(experiments[0])[outcomes.require(label.word)]
        return None

    def _check_words(self, term: Term) -> None:
        """A result that is a word can only be equal to another word, or not."""
        for name in results_in(term):
            own = self._experiments[name]
            values = outcome_values(own)
            if all(label_number(label) == value for label, value in values.items()):
                continue
            for part in formulas_in(term):
                others = [each for each in part.parts if each != result_term(name)]
                words = all(each in values.values() or (name_of(each) and results_in(each)) for each in others)
                if len(others) < len(part.parts) and not (part.operation in ("==", "!=") and words):
                    remedy = f'Compare it with one of them, as in {name or NEXT} == "{own.outcomes[0]}".'
                    raise BayesError(f"the outcomes of {name or 'this spec'} are words, and not numbers", remedy)
