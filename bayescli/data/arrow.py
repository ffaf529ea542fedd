"""Long, regular blocks of a table, parsed by Arrow. Anything irregular is left to the reader that can explain it."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from pyarrow import csv

from bayescli import limits
from bayescli.lazy import Array, np


def parse(
    text: str, separator: str, width: int, numeric: Sequence[int], coded: Sequence[int], decimal_comma: bool
) -> tuple[list[Array], list[tuple[list[str], Array]]] | None:
    """Doubles with NaN where missing, and text as labels and codes; None unless each line is one good row."""
    kinds = {str(i): pa.float64() for i in numeric} | {str(i): pa.dictionary(pa.int32(), pa.string()) for i in coded}
    mark = "," if decimal_comma else "."
    try:
        table = csv.read_csv(
            pa.BufferReader(text.encode()),
            csv.ReadOptions(column_names=list(map(str, range(width))), block_size=1 << 17),
            csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=kinds, include_columns=kinds, null_values=["", "NA"], decimal_point=mark),
        )
    except pa.ArrowInvalid:
        return None
    if '"' in text and (' "' in text or len(table) != text.count("\n")):
        return None
    numbers = [np.concatenate([_doubles(piece) for piece in table[str(i)].chunks]) for i in numeric]
    for i, values in zip(numeric, numbers, strict=True):
        if np.count_nonzero(np.abs(values) <= float(limits.MAGNITUDE)) != len(table) - table[str(i)].null_count:
            return None
    labelled = [_coded(table[str(i)].chunks) for i in coded]
    # Rows with nothing in any of these columns may be wholly empty, and those are counted apart.
    blank = np.ones(len(table), bool)
    for values in numbers:
        blank &= np.isnan(values)
    for labels, codes in labelled:
        blank &= np.array([not label.strip() for label in labels])[codes]
    return None if blank.any() else (numbers, labelled)


# Arrays are read from their buffers, because Arrow's own conversion imports pandas wherever that is installed.
def _doubles(piece: Any) -> Array:
    present, data = piece.buffers()
    values = np.frombuffer(data, float, len(piece))
    if not piece.null_count:
        return values
    return np.where(
        np.unpackbits(np.frombuffer(present, np.uint8), count=len(piece), bitorder="little"), values, np.nan
    )


def _coded(pieces: Sequence[Any]) -> tuple[list[str], Array]:
    order: dict[str, int] = {}
    codes = []
    for piece in pieces:
        own = np.array([order.setdefault(label, len(order)) for label in piece.dictionary.to_pylist()], np.intp)
        codes.append(own[np.frombuffer(piece.indices.buffers()[1], np.int32, len(piece))])
    return list(order), np.concatenate(codes)
