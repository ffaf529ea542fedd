"""A long block of the same few lines, as a log of outcomes is, counted without making a string for each."""

from __future__ import annotations

from functools import cached_property, reduce

from bayescli.data.blocks import Block, Coded
from bayescli.lazy import np

_FEW = 8


class _FewLines(Block):
    def __init__(self, text: str, lines: range, counts: dict[str, int]) -> None:
        super().__init__((), lines)
        self._whole = text
        self._counts = counts

    def cells(self, column: int) -> list[str]:
        return self._cells

    def counted(self, column: int) -> dict[str, int]:
        return self._counts

    def first_rows(self, column: int) -> dict[str, int]:
        text = self._whole
        starts = {cell: 0 if text.startswith(f"{cell}\n") else text.find(f"\n{cell}\n") + 1 for cell in self._counts}
        return {cell: text.count("\n", 0, start) for cell, start in starts.items()}

    def coded(self, column: int) -> Coded:
        values = np.frombuffer(self._whole.encode(), np.uint8)
        starts = np.append(0, np.flatnonzero(values == ord("\n"))[:-1] + 1)
        first_rows, codes = self.first_rows(column), np.zeros(len(starts), np.intp)
        labels = sorted(first_rows, key=first_rows.__getitem__)
        for code, label in enumerate(labels[1:], 1):
            same = np.ones(len(starts), bool)
            for offset, byte in enumerate(f"{label}\n".encode()):
                same &= values.take(starts + offset, mode="clip") == byte
            codes += code * same
        return Coded(labels, codes)

    @cached_property
    def _cells(self) -> list[str]:
        return self._whole.split("\n")[:-1]


def few_lines(text: str, lines: range, known: list[str]) -> Block | None:
    """`known` is what earlier blocks held, and is kept up to date."""
    first = dict.fromkeys([*known, *text[:5000].split("\n")[:-1]])
    if len(first) > _FEW or '"' in text or not all(map(str.strip, first)):
        return None
    raw, counts = text.encode(), dict.fromkeys(first, 0)
    for cell in sorted(first, key=len, reverse=True):
        longer = sum(n for other, n in counts.items() if other.endswith(cell))
        counts[cell] = _occurrences(raw, f"{cell}\n".encode()) - longer
    # The search holds if these lines account for every byte.
    if sum((len(cell.encode()) + 1) * n for cell, n in counts.items()) != len(raw):
        return None
    known[:] = first
    return _FewLines(text, lines, {cell: n for cell, n in counts.items() if n})


def _occurrences(raw: bytes, pattern: bytes) -> int:
    if len(pattern) > 8:
        return raw.count(pattern)
    # bytes.count is slow where matches are dense, as short labels are.
    values = np.frombuffer(raw, np.uint8)
    matches = [values[i : len(raw) - len(pattern) + 1 + i] == byte for i, byte in enumerate(pattern)]
    return int(np.count_nonzero(reduce(np.logical_and, matches)))
