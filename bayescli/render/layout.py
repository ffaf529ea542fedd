"""Fitting a table to the terminal. Labels wrap and columns move down to a second table; nothing is ever cut."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rich.cells import cell_len, chop_cells

GAP = 2
_BAR, _SHORT_BAR = 20, 6


class TextColumn(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool
    has_bar: bool


class Fitted(NamedTuple):
    """Which columns go in one table, how wide each is, and how long a full bar is."""

    columns: list[int]
    widths: list[int]
    bar: int


def width_of(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def padded(text: str, width: int, right: bool = False) -> str:
    space = " " * (width - width_of(text))
    return space + text if right else text + space


def wrapped(text: str, width: int, whole_words: bool = False) -> list[str]:
    if width_of(text) <= width:
        return [text]
    lines = [""]
    for word in text.split(" "):
        for piece in [word] if whole_words or width_of(word) <= width else chop_cells(word, max(width, 2)):
            if lines[-1] and width_of(lines[-1]) + 1 + width_of(piece) > width:
                lines.append("")
            lines[-1] += " " + piece if lines[-1] else piece
    return lines


def aligned(numbers: Sequence[str]) -> list[str]:
    """Padded so that their points, or fraction bars, line up."""
    splits = [match.end() if (match := re.match(r"[->]?[\d,]+", text)) else None for text in numbers]
    known = [(at, len(text) - at) for text, at in zip(numbers, splits, strict=True) if at is not None]
    left, right = (max(sides, default=0) for sides in ([a for a, _ in known], [b for _, b in known]))
    return [t if at is None else " " * (left - at) + t.ljust(at + right) for t, at in zip(numbers, splits, strict=True)]


def fit(columns: Sequence[TextColumn], labels: int, room: int) -> list[Fitted]:
    bodies = [max(map(width_of, column.cells), default=0) for column in columns]
    natural = [max(body, width_of(column.heading)) for body, column in zip(bodies, columns, strict=True)]

    def narrowed(text_width: int) -> list[int]:
        """With headings on several lines, and text wrapped to this width."""
        widths = []
        for body, column in zip(bodies, columns, strict=True):
            heading = max(map(width_of, column.heading.split(" ")))
            widths.append(max(body, min(heading, 24)) if column.numeric else min(max(body, heading), text_width))
        return widths

    def spare(widths: Sequence[int]) -> int:
        return room - sum(widths) - GAP * (len(widths) - 1)

    every, bars = list(range(len(columns))), sum(column.has_bar for column in columns)

    def attempts(least: int) -> Iterator[list[int]]:
        yield natural
        yield from map(narrowed, range(max(min(room, max(natural)), least), least - 1, -1))

    for widths in attempts(16):
        bar = min((spare(widths) // bars - 1) if bars else 0, _BAR // min(bars or 1, 2))
        if spare(widths) >= 0 and (not bars or bar >= _SHORT_BAR):
            return [Fitted(every, widths, bar)]
    for widths in attempts(10):
        if spare(widths) >= 0:
            return [Fitted(every, widths, 0)]
    widths = narrowed(max(room // (labels + 2), 6))
    parts = [every[:labels]]
    for i in every[labels:]:
        if len(parts[-1]) > labels and spare([widths[j] for j in (*parts[-1], i)]) < 0:
            # The ends of an interval stay together.
            carried = [parts[-1].pop()] if columns[i].heading == "to" and len(parts[-1]) > labels + 1 else []
            parts.append(every[:labels] + carried)
        parts[-1].append(i)
    return [Fitted(part, [widths[i] for i in part], 0) for part in parts]
