"""A report as one rectangle of CSV, in which a label never becomes a formula."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache

from bayescli.render.numbers import Style, fraction_text, full_text
from bayescli.render.text import visible, written
from bayescli.report.blocks import Block, Cell, Fine, Shown, Table

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_FORMULA = re.compile(rf"\s*(?!{NUMBER}$)[-=+@]")


def field(text: str) -> str:
    text = "\n".join(map(visible, text.split("\n")))
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"\n]', text) else text


def render(blocks: Iterable[Block], style: Style) -> Iterator[str]:
    """A row for each number: where it stands, then its `value`. Words go under `text`."""
    tables = [block for block in blocks if isinstance(block, Table)]
    places = list(
        dict.fromkeys(key for table in tables for key in ("table", *table.keys, *_names(table)[: table.labels - 1]))
    )
    places = [key for key in places if key not in ("label", "quantity", "value")] or ["table"]
    lines = [
        ",".join([*places, "label", "quantity", "value", "text", *(["fraction"] if style.fractions else [])]) + "\n"
    ]
    text = cache(field)

    def cells(parts: Sequence[Cell]) -> str:
        return ",".join(written(parts, text, lambda number: full_text(number, style)))

    def ending(cell: str | Shown) -> str:
        value = cell.value if isinstance(cell, Fine) else cell
        exact = f",{fraction_text(value) if isinstance(value, Fraction) else ''}" if style.fractions else ""
        return f",{text(value)}{exact}" if isinstance(value, str) else f"{full_text(value, style)},{exact}"

    for table in tables:
        names, own = _names(table), []
        quantities = [text(name) for name in (*names[table.labels :], "mark")]
        for i, row in enumerate([*table.rows, *table.footer]):
            # Set apart, so that adding up a table does not count them twice.
            name = table.name if i < len(table.rows) else f"{table.name}_totals"
            where = {"table": name, **table.keys, **dict(zip(names[: table.labels - 1], row, strict=False))}
            start = cells([*map(where.get, places), row[table.labels - 1]])
            values = zip(quantities, (*row[table.labels :], table.marks.get(i)), strict=True)
            own += [f"{start},{quantity},{ending(cell)}\n" for quantity, cell in values if cell is not None]
        lines.append("".join(own))
    yield "".join(lines)


def _names(table: Table) -> Sequence[str]:
    return table.fields or [column.replace(" ", "_") for column in table.columns]
