"""What the formats for people share."""

import re
from collections.abc import Callable, Sequence

from bayescli.report.blocks import Cell, Phrase, Shown, Table
from bayescli.results.mathematics import Math

# Control characters, and the ones that reorder the text around them.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def visible(text: str) -> str:
    return text if text.isprintable() else re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], text)


def written(parts: Sequence[Cell], words: Callable[[str], str], number: Callable[[Shown], str]) -> list[str]:
    return ["" if part is None else words(part) if isinstance(part, str) else number(part) for part in parts]


def numeric_columns(table: Table) -> list[bool]:
    rows = [*table.rows, *table.footer]
    return [any(not isinstance(row[i], str | None) for row in rows) for i in range(len(table.columns))]


def with_marks(table: Table, sign: str) -> Table:
    """The marks as a last column."""
    if not table.marks:
        return table
    rows = [[*row, f"{sign} {table.marks[i]}" if i in table.marks else None] for i, row in enumerate(table.rows)]
    return table._replace(columns=[*table.columns, ""], rows=rows, footer=[[*row, None] for row in table.footer])


def in_words(phrase: Phrase, number: Callable[[Shown], str]) -> list[str]:
    """Its mathematics as plain text."""
    return [
        _plain(part, number) if isinstance(part, Math) else part if isinstance(part, str) else number(part)
        for part in phrase
    ]


def _plain(math: Math, number: Callable[[Shown], str]) -> str:
    first, *others = parts = ["".join(in_words(part, number)) for part in math.parts]

    def enclosed(text: str, marks: str) -> str:
        return f"({text})" if re.search(marks, re.sub(r"\([^()]*\)", "", text)) else text

    if math.form == "given":
        return f"{first}({others[0]}{' | ' * (len(others) > 1)}{', '.join(others[1:])})"
    if math.form == "integral":
        return f"integral of {first} over {others[0]}"
    if math.form == "quotient":
        return f"{enclosed(first, ' [-+] ')} ÷ {enclosed(others[0], '[ /]')}"
    if math.form == "power":
        base, exponent = (enclosed(part, "[- /]") for part in parts)
        return f"{base}²" if exponent == "2" else f"{base}^{exponent}"
    return f"√{enclosed(first, '[- /]')}" if math.form == "root" else first
