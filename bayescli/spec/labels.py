"""Finding the label that a piece of text means."""

import unicodedata
from collections.abc import Callable, Hashable, Iterable
from difflib import get_close_matches
from fractions import Fraction
from functools import cached_property

from bayescli.errors import BayesError, listed, quoted
from bayescli.spec.numbers import label_number

NO_AND_YES = (("0", "1"), ("0.0", "1.0"), ("false", "true"), ("no", "yes"), ("n", "y"))


def folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


class Labels:
    """Matches exactly, else ignoring case and space, else as numbers, so long as one label fits."""

    def __init__(self, labels: Iterable[str], noun: str) -> None:
        self.labels = dict.fromkeys(labels)
        self.noun = noun

    def find(self, text: str) -> str | None:
        if text in self.labels:
            return text
        if not self.labels:
            return None
        if text.strip() in self.labels:
            return text.strip()
        fits = self._by_folded.get(folded(text)) or self._by_number.get(label_number(text), [])
        if len(fits) > 1:
            raise BayesError(f"{quoted(text)} could mean {listed(fits, 'or')}", "Write one of them exactly.")
        return fits[0] if fits else None

    def require(self, text: str) -> str:
        label = self.find(text)
        if label is None:
            raise self.unknown(text)
        return label

    def nearest(self, text: str, cutoff: float = 0.6) -> str | None:
        close = get_close_matches(folded(text)[:200], self._by_folded, 1, cutoff)
        return self._by_folded[close[0]][0] if close else None

    def unknown(self, text: str) -> BayesError:
        near = self.nearest(text)
        guess = f"Did you mean {quoted(near)}? " if near else ""
        return BayesError(f"unknown {self.noun} {quoted(text)}", f"{guess}Use {listed(self.labels, 'or', 20)}.")

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        return {str(key): labels for key, labels in self._grouped(folded).items()}

    @cached_property
    def _by_number(self) -> dict[Hashable, list[str]]:
        return self._grouped(label_number)

    def _grouped(self, key: Callable[[str], Hashable]) -> dict[Hashable, list[str]]:
        groups: dict[Hashable, list[str]] = {}
        for label in self.labels:
            groups.setdefault(key(label), []).append(label)
        groups.pop(None, None)
        return groups


def code_of(text: str) -> Fraction:
    """What stands for a label in a formula: the same for two that match, and exact as a double."""
    number = label_number(text)
    if number is not None:
        return number
    from hashlib import blake2b

    return Fraction(int.from_bytes(blake2b(folded(text).encode(), digest_size=6).digest()) * 2 + 1, 2)


def truth_of(text: str) -> int | None:
    """1 for a yes and 0 for a no, in any of their spellings."""
    return next((truth for pair in NO_AND_YES for truth in (0, 1) if pair[truth] == folded(text)), None)
