"""Where observations come from; and those that are typed, counted, or kept in the spec."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from bayescli.data.vocabulary import Vocabulary, require_times
from bayescli.errors import BayesError, quoted
from bayescli.spec.nodes import Node
from bayescli.spec.observations import Observation, Observations, joined, tallied

NO_ORDER = "counts have no order, and where the hypothesis changes the order matters"


class Source:
    """It is read once: as `runs`, or as `counts`."""

    name: str
    ordered = True

    def runs(self) -> Iterator[Observations]:
        """In order, as they arrive."""
        raise NotImplementedError

    def counts(self) -> Observations:
        return tallied(self.runs())

    def at_most(self, number: int) -> bool:
        """Whether it is short enough to be taken one observation at a time, unasked."""
        return True


class InMemory(Source):
    def __init__(self, seen: Observations, name: str, ordered: bool) -> None:
        self.name = name
        self.ordered = ordered
        self._seen = seen

    def runs(self) -> Iterator[Observations]:
        yield self._seen


def typed(nodes: list[Node], vocabulary: Vocabulary) -> Source:
    if vocabulary.has_columns:
        from bayescli.data.typed_rows import table_of, typed_rows

        every = [typed_rows(node, vocabulary) for node in nodes]
        seen = table_of([row for rows in every for row in rows], vocabulary)
        return InMemory(seen, nodes[0].place, ordered=all(row.times == 1 for rows in every for row in rows))
    parts, ordered = [], True
    for node in nodes:
        if batches := node.read("the datum", vocabulary.batches):
            counts, ordered = [pair for pair in batches if pair[1]], False
            parts.append(
                Observations.of(
                    [row for row, _ in counts], node.file, [node.line] * len(counts), [n for _, n in counts]
                )
            )
            continue
        with _guessing(node, vocabulary):
            rows = node.read("the datum", vocabulary.typed)
        parts.append(Observations.of(rows, node.file, [node.line] * len(rows)))
    return InMemory(joined(parts), nodes[0].place, ordered)


@contextmanager
def _guessing(node: Node, vocabulary: Vocabulary) -> Iterator[None]:
    try:
        yield
    except BayesError as error:
        from bayescli.data.first_guesses import remedy_for

        if node.file.startswith("--") and (remedy := remedy_for(str(node.value), vocabulary)):
            error.remedy = f"{error.remedy} {remedy}"
        elif node.file == "--counts" and re.fullmatch(r"\d+/\d+", str(node.value)):
            error.remedy = f"For k successes in n trials, write --data {node.value}."
        raise


def inline_sources(data: list[Node], counts: list[Node], vocabulary: Vocabulary) -> list[Source]:
    items = [item for node in data for item in (node.value if isinstance(node.value, list) else [node])]
    sources = [typed(items, vocabulary)] if items else []
    if counts and vocabulary.spec.change:
        raise counts[0].error(NO_ORDER, "Give the observations one by one, as they came.")
    if counts and vocabulary.has_columns:
        from bayescli.data.typed_rows import counted_rows, table_of

        seen = table_of([row for node in counts for row in counted_rows(node, vocabulary)], vocabulary)
        sources.append(InMemory(seen, counts[0].place, ordered=False))
    elif counts:
        pairs = [(row, times) for node in counts for row, times in _counts(node, vocabulary) if times]
        seen = Observations.of([row for row, _ in pairs], counts[0].place, weight=[times for _, times in pairs])
        sources.append(InMemory(seen, counts[0].place, ordered=False))
    return sources


def _counts(node: Node, vocabulary: Vocabulary, experiment: str | None = None) -> Iterator[tuple[Observation, int]]:
    if isinstance(node.value, str):
        with _guessing(node, vocabulary):
            yield from node.read("counts", vocabulary.counts)
        return
    for label, cell in node.mapping("counts", "{H: 140, T: 110}").items():
        try:
            if isinstance(cell.value, dict) and experiment is None and vocabulary.names.labels:
                yield from _counts(cell, vocabulary, vocabulary.names.require(label))
            else:
                times = cell.read(quoted(label), require_times)
                yield vocabulary.require(label, None, experiment), times
        except BayesError as error:
            raise error.at(cell.place) from None


def segments(runs: Iterable[Observations], most: int) -> list[Observations]:
    """The observations in order, as at most so many consecutive lots of equal size, each counted."""
    parts: list[list[Observations]] = []
    size, room = 1, 0
    for run in runs:
        start = 0
        while start < len(run):
            if not room:
                if len(parts) == most:
                    parts = [[tallied(first + second)] for first, second in zip(parts[::2], parts[1::2], strict=True)]
                    size *= 2
                parts.append([])
                room = size
            more = run.take(slice(start, start + room))
            parts[-1].append(more.collapsed())
            start, room = start + len(more), room - len(more)
    return list(map(tallied, parts))
