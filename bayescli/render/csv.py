"""A report as one rectangle of CSV, in which a label never becomes a formula."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

from bayescli.lazy import Array, np
from bayescli.render.jsonlines import numbers
from bayescli.render.numbers import Style, full_text
from bayescli.render.text import visible
from bayescli.report.blocks import Block, Cell, Table

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_FORMULA = re.compile(rf"\s*(?!{_NUMBER}$)[-=+@]")


def field(text: str) -> str:
    text = "\n".join(map(visible, text.split("\n")))
    if _FORMULA.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search('[,;"\n]', text) else text


def render(blocks: Iterable[Block], style: Style) -> str:
    """A row for each number: where it stands, then its `value`. Words go under `text`."""
    records: list[dict[str, Cell]] = []
    for table in blocks:
        if isinstance(table, Table):
            records += _records(table)
    keys = dict.fromkeys(key for record in records for key in record if key not in ("label", "quantity", "value"))
    header = [*(keys or ["table"]), "label", "quantity", "value", "text", *(["fraction"] if style.fractions else [])]
    lines = [",".join(header)]
    fields: dict[Cell, str] = {None: ""}
    for record in records:
        value = record["value"]
        if isinstance(value, str):
            record["text"], record["value"] = value, None
        record["fraction"] = str(value) if style.fractions and isinstance(value, Fraction) else None
        cells = [record.get(key) for key in header]
        fields |= {cell: field(cell) for cell in cells if isinstance(cell, str) and cell not in fields}
        lines.append(",".join(fields[c] if isinstance(c, str | None) else full_text(c, style) for c in cells))
    return "\n".join(lines) + "\n"


def _records(table: Table) -> Iterator[dict[str, Cell]]:
    names = table.fields or [column.replace(" ", "_") for column in table.columns]
    for i, row in enumerate([*table.rows, *table.footer]):
        # Set apart, so that adding up a table does not count them twice.
        name = table.name if i < len(table.rows) else f"{table.name}_totals"
        where = {"table": name, **table.keys, **dict(zip(names[: table.labels - 1], row, strict=False))}
        where["label"] = row[table.labels - 1]
        cells = [*zip(names[table.labels :], row[table.labels :], strict=True), ("mark", table.marks.get(i))]
        yield from (where | {"quantity": key, "value": cell} for key, cell in cells if cell is not None)


def case_lines(
    given: Sequence[list[str]], models: Mapping[str, Mapping[str, Array]], added: Sequence[str], style: Style
) -> bytes:
    """A line for each case and model: the case's own cells, the model's name, and its columns in the order `added`."""
    size = len(next(iter(next(iter(models.values())).values())))
    own = _own_cells(given)
    lines = []
    for model, columns in models.items():
        cells = [_column(columns[key], style) if key in columns else [b""] * size for key in added]
        lines.append(map(b",".join, zip(*own, [field(model).encode()] * size, *cells, strict=True)))
    return b"\n".join(line for case in zip(*lines, strict=True) for line in case) + b"\n"


def _own_cells(given: Sequence[list[str]]) -> list[list[bytes]]:
    if not given:
        return []
    text = "\n".join(map(",".join, zip(*given, strict=True)))
    size = len(given[0])
    # Only a block that might hold something special is looked at cell by cell.
    plain = text.count(",") == size * (len(given) - 1) and text.count("\n") == size - 1
    if (
        plain
        and not re.search(rf'["=@;]|-(?<![^,\s]-)(?!{_NUMBER}(?:[,\n]|$))|\+(?<![^,\s]\+)', text)
        and text.replace("\n", "").isprintable()
    ):
        return [text.encode().split(b"\n")]
    return [[field(cell).encode() for cell in column] for column in given]


def _column(values: Array, style: Style) -> list[bytes]:
    if isinstance(values, list):
        return [field(text).encode() for text in values]
    if style.digits or not np.isfinite(values).all():
        return [full_text(value, style).encode() for value in values.tolist()]
    return numbers(values)


def case_header(own: Sequence[str], added: Sequence[str]) -> bytes:
    """The file's columns keep their names, so that results can be joined; ours give way."""
    names = list(own)
    for name in added:
        while name in names:
            name = f"predicted_{name}"
        names.append(name)
    return ",".join(map(field, names)).encode() + b"\n"
