"""What a piece of text means as a datum under one spec."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from math import inf, nextafter

from bayescli import limits
from bayescli.data.numerals import Numerals
from bayescli.errors import BayesError, Note, listed, quoted
from bayescli.spec.labels import Labels, folded, truth_of
from bayescli.spec.numbers import label_number, number_text, parse_number, require_count
from bayescli.spec.observations import Between, Observation, Value, exact_value
from bayescli.spec.types import NO_RESULT, Distribution, Experiment, Scale, Spec

_RANGE = re.compile(r"([<>]=?)\s*(\S+)|([-+]?\.?\d[^\s]*?)\s*\.\.\s*([-+]?\.?\d\S*)")


def check_on_scale(value: float, scale: Scale | None) -> None:
    if scale and not scale.reach[0] <= value <= scale.reach[1]:
        ends = f"{number_text(scale.edges[0])} to {number_text(scale.edges[-1])}"
        remedy = f"Correct it, or widen the {'levels' if scale.levels else 'cuts (-inf and inf are allowed)'}."
        raise BayesError(f"{number_text(value)} is off the scale, which runs from {ends}", remedy)


def between(sign: str, ends: Sequence[Fraction | float], experiment: Experiment) -> Between:
    if any(not -limits.MAGNITUDE <= end <= limits.MAGNITUDE for end in ends):
        raise BayesError("this number is past the limit", "Counts go up to 1e15 and measurements to 1e100.")
    texts = list(map(number_text, ends))
    text = "..".join(texts) if sign == ".." else sign + texts[0]
    low, high = -inf if "<" in sign else float(ends[0]), inf if ">" in sign else float(ends[-1])
    if experiment.kind != "measurements":
        # An end that is included, or not, moves just past the value that it names.
        low = nextafter(low, -inf) if sign in (">=", "..") else low
        high = nextafter(high, -inf) if sign == "<" else high
    if not low < high:
        raise BayesError(f"the range {text} is empty", "Write its lower end first, or one number alone.")
    return Between(low, high, text)


def require_times(text: str) -> int:
    """How often something was seen. Whoever writes 10/10 does not mean once."""
    if "/" in text:
        raise BayesError(f"{quoted(text.strip())} is not a count", "Write how many times, as a whole number.")
    return require_count(text)


def _is_bernoulli(experiment: Experiment) -> bool:
    return all(isinstance(each, Distribution) and each.family.name == "bernoulli" for each in experiment.likelihoods)


def _successes(text: str, experiment: Experiment) -> Fraction | None:
    """The k of `k/n` in an experiment of counts; None if the text is not two numbers."""
    k, n = map(parse_number, text.split("/", 1))
    if k is None or n is None or text.count("/") > 1:
        return None
    typed, whose = quoted(text.strip()), f" of {experiment.name}" if experiment.name else ""
    trials = {
        each.arguments["trials"] if isinstance(each, Distribution) and each.family.name == "binomial" else None
        for each in experiment.likelihoods
    }
    alone = "Write the count alone, as a whole number."
    if _is_bernoulli(experiment):
        remedy = "Give it with --data. In a file, give each trial a row, or give counts of 1 and 0 with --count-column."
        raise BayesError(f"{typed} is several trials, and here one is needed", remedy)
    if None in trials:
        why = "is not a binomial" + " under every hypothesis" * (len(trials) > 1)
        raise BayesError(f"{typed} is not a count, nor k successes in n trials: the likelihood{whose} {why}", alone)
    own, *others = trials
    if others or not isinstance(own, Fraction):
        raise BayesError(f"{typed} gives the number of trials, but the hypotheses differ in the trials{whose}", alone)
    if n != own:
        found = f"{typed} is out of {number_text(n)}, but the binomial{whose} has trials: {number_text(own)}"
        raise BayesError(found, "Correct one of them. Batches of different sizes each need an experiment.")
    if k % 1 or not 0 <= k <= n:
        remedy = f"Write a whole number from 0 to {number_text(n)} before the slash."
        raise BayesError(f"{typed} is not a number of successes in {number_text(n)} trials", remedy)
    return k


def first_spelling(name: str, known: dict[str, str], to_keep_apart: str) -> str:
    """Of a group's name, which is added to those `known`."""
    first = known.setdefault(folded(name), name)
    # Genotypes such as AA, Aa and aa differ in nothing else.
    if first != name and len(name) == 2 and name.lower() != "no":
        remedy = f"Spell them alike. If they are meant as typed, {to_keep_apart}."
        raise BayesError(f"the groups {quoted(name)} and {quoted(first)} differ only in case", remedy)
    return first


class Vocabulary:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.experiments = spec.experiments
        # Whether an observation is more than an experiment and its outcome.
        self.has_columns = bool(spec.columns.predictors or spec.columns.by or spec.change)
        self._groups: dict[str, str] = {}
        self.names = Labels(filter(None, spec.experiments), "experiment")
        self.outcomes: dict[str | None, Labels] = {
            name: Labels(each.outcomes, f"outcome of {name}:" if name else "outcome")
            for name, each in spec.experiments.items()
            if each.kind == "labels"
        }
        self.outcomes[None] = Labels(spec.evidence, "evidence")
        self.numeric = [name for name, each in spec.experiments.items() if each.kind != "labels"]
        self._trials = [name for name in self.numeric if _is_bernoulli(spec.experiments[name])]

    def only(self, experiment: str) -> "Vocabulary":
        return Vocabulary(self.spec._replace(experiments={experiment: self.experiments[experiment]}))

    def group(self, text: str, note: Note | None = None) -> str:
        """Names that differ only in case or space are one group, unless its column is listed under `categories`."""
        name = text.strip()
        if self.spec.columns.by in self.spec.file_options.categories:
            return name
        first = first_spelling(name, self._groups, "list the column under categories in the spec")
        if first != name and note:
            note(f"took the group {quoted(name)} as {quoted(first)}")
        return first

    def labels(self) -> Labels:
        """Every datum that can be listed, written in full."""
        every = (str(Observation(name, label)) for name, each in self.outcomes.items() for label in each.labels)
        return Labels(every, "outcome")

    def only_numbers(self, experiment: str | None) -> bool:
        """Whether `NA` here can only mean that a number is missing."""
        groups = self.outcomes.values() if experiment is None else [self.outcomes.get(experiment, Labels((), ""))]
        return all(label_number(label) is not None for each in groups for label in each.labels)

    def find(self, text: str, numerals: Numerals | None = None, experiment: str | None = None) -> Observation | None:
        """The one datum this whole text names."""
        names = self._candidates(text) if experiment is None else [experiment]
        if "/" in text and self.numeric:
            # A label such as 6/3 is that label, whatever a count would make of it.
            spelt = [name for name, each in self.outcomes.items() if "/" in (each.find(text) or "")]
            names = [name for name in names if name in spelt] or names
        found = [datum for name in names if (datum := self._within(name, text, numerals))]
        if len(found) > 1:
            found = [datum for datum in found if datum.outcome == text.strip()] or found
        if len(found) > 1:
            raise BayesError(f"{quoted(text)} could be {listed(map(str, found), 'or')}", "Write which you mean.")
        if found or experiment is not None:
            return next(iter(found), None)
        return next(filter(None, (self._within(name, rest, numerals) for name, rest in self._prefixed(text))), None)

    def require(self, text: str, numerals: Numerals | None = None, experiment: str | None = None) -> Observation:
        datum = self.find(text, numerals, experiment)
        if datum:
            return datum
        if experiment is None:
            experiment, text = next(iter(self._prefixed(text)), (None, text))
        if experiment is None and "=" in text and self.names.labels:
            raise self.names.unknown(text.partition("=")[0].strip())
        if experiment in self.numeric or (experiment is None and not self.labels().labels):
            counts = all(self.experiments[name].kind == "counts" for name in self.numeric if experiment in (None, name))
            remedy = "Write a whole number, such as 3." if counts else "Write one such as 3, 0.6, 3/5 or 6e-1."
            if experiment in self._trials or self._trials == self.numeric != []:
                raise BayesError(
                    f"{quoted(text.strip())} is not the result of a trial", "Write 1 or 0, true or false, or yes or no."
                )
            raise BayesError(f"{quoted(text.strip())} is not a number", remedy)
        raise (self.labels() if experiment is None else self.outcomes[experiment]).unknown(text.strip())

    def level(self, text: str, experiment: str) -> Observation | None:
        """The level or bin that this text names, in an experiment that has a scale."""
        own = self.experiments[experiment]
        assert own.scale
        if "/" in text and own.kind == "counts" and text.strip() not in own.scale.labels:
            successes = _successes(text, own)
            text = text if successes is None else number_text(successes)
        label = Labels(own.scale.labels, "level").find(re.sub(r", *", ", ", text))
        return Observation(experiment, label) if label else None

    def typed(self, text: str) -> list[Observation]:
        """`H`, `H,T`, `H T`, or `HT` when every outcome is one letter. A whole label wins over any splitting."""
        if datum := self.find(text):
            return [datum]
        if self.numeric and re.search(r"\d,0\d|\d,\d\S*\s+[-+.\d]", text):
            raise BayesError(
                f"in {quoted(text)} a comma may be part of a number, or lie between two",
                "Write numbers with a decimal point and no thousands separator, and one kind of gap between them.",
            )
        if self.spec.change and re.search(r",\s*,", text):
            raise BayesError(f"there is a gap in {quoted(text)}", "Write NA if a result was missed, or close it.")
        pieces = [piece for piece in text.split(",") if piece.strip()] if "," in text else text.split()
        if not pieces:
            raise BayesError("there is no datum here", "Write an outcome, such as H.")
        if pieces != [text]:
            try:
                return [datum for piece in pieces for datum in self.typed(piece)]
            except BayesError:
                # A misspelt label of several words is better reported whole.
                if "," in text or not self.labels().nearest(text, 0.8):
                    raise
        letters = {letter: self._letter(letter) for letter in set(text)}
        spelt = [datum for letter in text if (datum := letters[letter])]
        if len(spelt) < len(text) and self.spec.change and text.strip().upper() == "NA":
            return [Observation(NO_RESULT, "")]
        return spelt if len(spelt) == len(text) else [self.require(text)]

    def batches(self, text: str) -> list[tuple[Observation, int]] | None:
        """Typed data as counts, if any is a bernoulli's `k/n`: n observations, in no order."""
        if "/" not in text or not self._trials:
            return None
        pieces = [piece for piece in text.split(",") if piece.strip()] if "," in text else text.split()
        found = [self._batch(text)] if self._batch(text) else list(map(self._batch, pieces))
        if not any(found):
            return None
        every = (batch or [(row, 1) for row in self.typed(piece)] for batch, piece in zip(found, pieces, strict=False))
        return [pair for pairs in every for pair in pairs]

    def _batch(self, text: str) -> list[tuple[Observation, int]] | None:
        only = self._trials[0] if len(self.numeric) == 1 else None
        name, rest = next(iter(self._prefixed(text)), (only, text))
        if name not in self._trials or rest.count("/") != 1 or self.labels().find(text):
            return None
        k, n = map(label_number, rest.split("/"))
        if k is None or n is None:
            return None
        if k % 1 or n % 1 or not 0 <= k <= n <= limits.COUNT:
            remedy = "Write two whole numbers, the first no more than the second."
            raise BayesError(f"{quoted(text.strip())} is not k successes in n trials", remedy)
        return [(Observation(name, 1), int(k)), (Observation(name, 0), int(n - k))]

    def counts(self, text: str) -> list[tuple[Observation, int]]:
        """`H=140,T=110`. A label may itself hold commas and equals signs."""
        pairs, held = [], ""
        for piece in text.split(","):
            held += piece
            label, equals, times = held.rpartition("=")
            if equals and (datum := self.find(label)) and not self.find(held):
                pairs.append((datum, require_times(times)))
                held = ""
            elif held.strip():
                held += ","
            if len(held) > 10_000:
                break
        if held.strip() or not pairs:
            label, equals, _ = held.partition(",")[0].rpartition("=")
            if equals and not self.find(held.partition(",")[0]):
                self.require(label)
            example = "a=buy=12,a=leave=88" if self.names.labels else "H=140,T=110"
            raise BayesError(f"{quoted(held.rstrip(','))} is not an outcome and its count", f"Write it like {example}.")
        return pairs

    def number(self, experiment: Experiment, value: Fraction | float) -> Value:
        """A count as an integer; a measurement as the double that reads back as it, if one does."""
        if max(value, -value) > (limits.COUNT if experiment.kind == "counts" else limits.MAGNITUDE):
            raise BayesError("this number is past the limit", "Counts go up to 1e15 and measurements to 1e100.")
        check_on_scale(float(value), experiment.scale)
        if experiment.kind == "measurements":
            return float(value) if isinstance(value, float) or exact_value(float(value)) == value else value
        if value % 1:
            remedy = "Correct it, or use a family of measurements."
            raise BayesError(f"{number_text(value)} is not a whole number, as a count must be", remedy)
        if experiment.name in self._trials and value not in (0, 1):
            remedy = "Write 1 or 0. If a column n has each row's trials, use predictors: [n] and binomial(n, p)."
            raise BayesError(f"{number_text(value)} is not the result of one trial", remedy)
        return int(value)

    def _candidates(self, text: str) -> list[str | None]:
        """The experiments of which this may be a result as it stands. Asking each of thousands would be slow."""
        if len(self.experiments) < 20:
            return [*self.experiments, None]
        numeric = [] if self._prefixed(text) else self._by_outcome.get(None, [])
        return [*dict.fromkeys([*self._by_outcome.get(folded(text), []), *numeric]), None]

    @cached_property
    def _by_outcome(self) -> dict[str | None, list[str]]:
        """Under None are those that a number may be a result of."""
        index: dict[str | None, list[str]] = {None: list(self.numeric)}
        for name, experiment in self.experiments.items():
            for label in experiment.outcomes:
                index.setdefault(folded(label), []).append(name)
                index[None] += [name] * (label_number(label) is not None)
        return index

    def _within(self, name: str | None, text: str, numerals: Numerals | None) -> Observation | None:
        if name in self.outcomes:
            label = self.outcomes[name].find(text)
            if label is None and numerals and name is not None and self.only_numbers(name):
                label = numerals.label(text, self.outcomes[name])
            if label is None and name is not None and self.only_numbers(name):
                return self._range(name, text, numerals)
            return None if label is None else Observation(name, label)
        if found := self._range(name or "", text, numerals):
            return found
        if name in self._trials and (trial := truth_of(text)) is not None:
            return Observation(name, trial)
        value: Fraction | float | None
        if "/" in text and self.experiments[name or ""].kind == "counts":
            value = _successes(text, self.experiments[name or ""])
        else:
            value = numerals.read(text) if numerals else parse_number(text)
        return None if value is None else Observation(name, self.number(self.experiments[name or ""], value))

    def _range(self, name: str, text: str, numerals: Numerals | None) -> Observation | None:
        """`>90`, `<=5`, or `2..3` with both ends included."""
        parts = _RANGE.fullmatch(text.strip().replace("≥", ">=").replace("≤", "<="))
        if not parts:
            return None
        texts = [each for each in parts.groups()[1:] if each]
        ends = [end for each in texts if (end := numerals.read(each) if numerals else parse_number(each)) is not None]
        return (
            Observation(name, between(parts[1] or "..", ends, self.experiments[name]))
            if len(ends) == len(texts)
            else None
        )

    def _prefixed(self, text: str) -> list[tuple[str, str]]:
        """The ways to read this as experiment=result."""
        if not self.names.labels:
            return []
        marks = [i for i, character in enumerate(text[:1000]) if character == "="]
        return [(name, text[i + 1 :]) for i in marks if (name := self.names.find(text[:i]))]

    def _letter(self, letter: str) -> Observation | None:
        labels = [label for each in self.experiments.values() for label in each.outcomes]
        spellable = labels and all(len(label) == 1 and not label.isdigit() for label in labels)
        return self.find(letter) if spellable and not letter.isdigit() else None
