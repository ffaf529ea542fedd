"""Results as documents, tables and figures. There is no mathematics here.

The record in `results/NAME.py` is shown by `documents/NAME.py`, `tables/NAME.py` and `figures/NAME.py`.
Only the one that is needed is imported.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayescli.errors import BayesError, Note

if TYPE_CHECKING:
    from bayescli.report.blocks import Block
    from bayescli.report.documents.shapes import Document
    from bayescli.report.figures.panels import Figure


def document_of(record: Any, notes: Sequence[str]) -> Document:
    fields: Document = _module("documents", record).DOCUMENT.of(record, getattr(record, "view", None))
    return fields | {"notes": list(notes)}


def lines_of(record: Any) -> Iterator[Document]:
    """For JSON Lines, where a result has several."""
    yield from _module("documents", record).lines(record)


def blocks_of(record: Any) -> Iterator[Block]:
    blocks, view = _module("tables", record).blocks(record), getattr(record, "view", None)
    if view and (view.show or view.blank):
        from bayescli.report.choosing import check_present, chosen

        blocks = list(blocks)
        check_present(blocks, view)
        blocks = chosen(blocks, view)
    yield from blocks


def every_block_of(record: Any) -> Iterator[Block]:
    """For a record that is part of another."""
    yield from _module("tables", record).blocks(record)


def figure_of(record: Any, note: Note, panel: str | None = None) -> Figure:
    figure: Figure = _module("figures", record).figure(record, note)
    if not figure.panels:
        raise BayesError("there is nothing to draw here", "Leave out --plot.")
    return figure.fitted(note) if panel is None else figure.only(panel)


def _module(folder: str, record: object) -> Any:
    return import_module(f"bayescli.report.{folder}.{type(record).__module__.rpartition('.')[2]}")
