"""The rows of a file, where an observation is more than its outcome: a group, predictors, censoring, or a time."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from math import nan

from bayescli.data.blocks import Block, Cells
from bayescli.data.layout import DataTable
from bayescli.data.outcome_column import OutcomeColumn
from bayescli.data.vocabulary import Vocabulary, between
from bayescli.errors import BayesError, listed, quoted
from bayescli.lazy import Array, np
from bayescli.spec.formula import names_in
from bayescli.spec.formula_values import evaluated
from bayescli.spec.labels import code_of, truth_of
from bayescli.spec.observations import GROUP, TICK, Between, Observations, joined
from bayescli.spec.types import NO_RESULT
from bayescli.spec.vectors import Same, firsts_and_codes


def column_names(vocabulary: Vocabulary) -> list[str]:
    columns = vocabulary.spec.columns
    return list(dict.fromkeys([*filter(None, [columns.by]), *columns.predictors, *sorted(names_in(columns.censored))]))


class WideRows:
    def __init__(self, table: DataTable, vocabulary: Vocabulary) -> None:
        self._table = table
        self._vocabulary = vocabulary
        self._spec = vocabulary.spec
        self.positions = {name: table.index(name) for name in column_names(vocabulary)}
        columns = self._spec.columns
        self.numeric = [self.positions[name] for name in columns.predictors if name not in columns.texts]
        # How many rows had a result, but lacked something else that it needs.
        self.incomplete = 0
        self._last_line: list[int] = []
        self._lines_skipped = 0
        self._unmatched = {name: set(texts) for name, texts in columns.texts.items()}
        self._group = cache(lambda cell: vocabulary.group(cell, table.reading.note))

    def in_order(self, block: Block, columns: Sequence[OutcomeColumn]) -> Observations:
        found = list(self.by_column(block, columns))
        parts, rows = [seen for seen, _ in found], [own for _, own in found]
        if self._spec.change:
            if not self._spec.columns.by:
                self._refuse_gaps(block)
            groups = self._cells(block, self._spec.columns.by) if self._spec.columns.by else None
            without_result = groups.in_rows.copy() if groups else np.ones(len(block.lines), bool)
            without_result[np.concatenate(rows)] = False
            idle = np.flatnonzero(without_result)
            if len(idle):
                size, own = len(idle), {GROUP: groups.values[groups.codes[idle]]} if groups else {}
                lines, nothing = block.line_numbers()[idle], np.zeros(size, int)
                parts.append(
                    Observations(Same(NO_RESULT, size), [""] * size, Same(self._table.name, size), lines, nothing, own)
                )
                rows.append(idle)
        row = np.concatenate(rows)
        order = np.argsort(row, kind="stable")
        seen = joined(parts).take(order) if len(parts) > 1 else parts[0]
        if self._spec.change and len(seen):
            # The results in one row are of one time.
            return seen.with_columns({**seen.columns, TICK: np.diff(row[order], append=-1) != 0})
        return seen

    def counted(self, block: Block, columns: Sequence[OutcomeColumn], count_column: int | None) -> Observations:
        times = np.ones(len(block.lines)) if count_column is None else columns[0].how_often(block, count_column)
        if count_column is not None:
            columns[0].sums[count_column] = columns[0].sums.get(count_column, 0) + float(np.nansum(times))
        return joined(seen for seen, _ in self.by_column(block, columns, times, count_column is None))

    def by_column(
        self, block: Block, columns: Sequence[OutcomeColumn], times: Array | None = None, summed: bool = True
    ) -> Iterator[tuple[Observations, Array]]:
        """What each column of outcomes holds, and in which rows. With `times`, equal rows are taken together."""
        own = self._spec.columns
        others = {name: self._cells(block, name) for name in own.predictors}
        if own.by:
            others[GROUP] = self._cells(block, own.by)
        censored = self._censored(block)
        for column in columns:
            experiments, outcomes = column.cells(block, summed)
            kept, keys = outcomes.in_rows, [outcomes.codes]
            masks = {name: self._needs(experiments, name)[outcomes.codes] for name in others}
            for name, cells in others.items():
                kept = kept & (cells.in_rows | ~masks[name])
                keys.append(cells.codes * masks[name])
            if censored is not None:
                kept = kept & ~np.isnan(censored)
                keys.append((censored > 0).astype(int))
            if times is not None:
                kept = kept & ~np.isnan(times)
            self.incomplete += int(np.count_nonzero(outcomes.in_rows & ~kept))
            rows, weights = np.flatnonzero(kept if times is None else kept & (times > 0)), None
            if times is not None:
                firsts, codes = firsts_and_codes([key[rows] for key in keys])
                weights = np.zeros(len(firsts), np.int64)
                np.add.at(weights, codes, times[rows].astype(np.int64))
                rows = rows[firsts]
            values = {
                name: np.where(
                    masks[name][rows], cells.values[cells.codes[rows]], "" if cells.values.dtype == object else nan
                )
                for name, cells in others.items()
            }
            names, results, size = experiments[outcomes.codes[rows]], outcomes.values[outcomes.codes[rows]], len(rows)
            lines = block.line_numbers()[rows]
            if censored is not None:
                results = self._as_ranges(names, results, np.flatnonzero(censored[rows] > 0), lines)
            alike = len(set(experiments[outcomes.present].tolist())) == 1 and size
            yield (
                Observations(
                    Same(names[0], size) if alike else names,
                    results,
                    Same(self._table.name, size),
                    lines,
                    weights,
                    values,
                ),
                rows,
            )

    def check_matched(self) -> None:
        """Once the whole file is read."""
        for name, texts in self._unmatched.items():
            if texts:
                found = f"no row has {listed(map(quoted, sorted(texts)), 'or')} in the column {quoted(name)}"
                raise BayesError(found, "Spell it in the spec as the file does.", self._table.name)

    def _refuse_gaps(self, block: Block) -> None:
        lines, left_out = np.append(self._last_line, block.line_numbers()), self._table.left_out
        gaps, self._last_line = np.diff(lines) - 1, list(lines[-1:])
        self._lines_skipped += int(gaps.sum())
        if gaps.any() and left_out.get("empty row") and self._lines_skipped > left_out.get("comment", 0):
            raise BayesError(
                "this row is empty, and with transition it matters whether time passed",
                "Write NA in it if a result was missed, or delete it.",
                self._table.place(int(lines[np.argmax(gaps > 0)]) + 1),
            )

    def _needs(self, experiments: Array, name: str) -> Array:
        users = {key for key, each in self._spec.experiments.items() if name in each.predictors}
        if name == GROUP or (len(users) == len(self._spec.experiments) and not self._spec.evidence):
            return np.ones(len(experiments), bool)
        return np.array([each in users for each in experiments.tolist()], bool)

    def _cells(self, block: Block, name: str) -> Cells:
        table, position, columns = self._table, self.positions[name], self._spec.columns
        if name != columns.by and name not in columns.texts:
            numbers = block.numbers(position)
            table.learn(numbers, block.lines)
            return Cells.of_numbers(table.doubles(numbers, block.lines, position))
        labels, codes = block.coded(position)
        as_typed = name in table.reading.options.categories
        texts = ["" if table.missing(cell, False, as_typed) else cell.strip() for cell in labels]
        if name == columns.by:
            try:
                texts = [text and self._group(text) for text in texts]
            except BayesError as error:
                raise error.at(table.name) from None
        if self._unmatched.get(name):
            found = set(map(code_of, filter(None, texts)))
            self._unmatched[name] = {text for text in self._unmatched[name] if code_of(text) not in found}
        values = np.array(texts, object)
        return Cells(values, values != "", codes)

    def _censored(self, block: Block) -> Array | None:
        """NaN where it is not known."""
        term, values = self._spec.columns.censored, {}
        if term is None:
            return None
        for name in names_in(term):
            labels, codes = block.coded(self.positions[name])
            words = [nan if self._table.missing(cell, True) else truth_of(cell) for cell in labels[:20]]
            if name in self._spec.columns.texts:
                cells = self._cells(block, name)
                values[name] = np.array([float(code_of(text)) if text else nan for text in cells.values])[cells.codes]
            elif len(labels) <= 20 and None not in words:
                values[name] = np.array(words)[codes]
            else:
                cells = self._cells(block, name)
                values[name] = cells.values[cells.codes]
        found: Array = np.broadcast_to(evaluated(term, values), len(block.lines))
        if len(odd := np.flatnonzero((found != 0) & (found != 1) & ~np.isnan(found))):
            raise BayesError(
                f"censored is {found[odd[0]]:g} for this row, and must be yes or no",
                f"Say which value means censored, as in censored: {min(values)} == 1.",
                self._table.place(int(block.line_numbers()[odd[0]])),
            )
        return found

    def _as_ranges(self, experiments: Array, results: Array, rows: Array, lines: Array) -> Array:
        results = results.astype(object)
        for row in rows.tolist():
            experiment = self._spec.experiments.get(experiments[row])
            if experiment is None or experiment.kind == "labels":
                continue
            if isinstance(results[row], Between):
                found = f"{results[row]} is a range already, and is censored too"
                raise BayesError(found, "Do one or the other.", self._table.place(int(lines[row])))
            results[row] = between(">", [results[row]], experiment)
        return results
