"""Text predictors: one spelling for each category, and no typo taken for a new one."""

import re
from collections import Counter

from bayescli.data.missing import Missing
from bayescli.data.vocabulary import first_spelling
from bayescli.errors import BayesError, Note, quoted
from bayescli.lazy import np
from bayescli.spec.labels import Labels, folded
from bayescli.spec.observations import GROUP, Observations
from bayescli.spec.types import RegressionSpec


def with_one_spelling(rows: Observations, spec: RegressionSpec, note: Note) -> Observations:
    """Categories that differ only in case are one, unless the spec lists the column under `categories`."""
    columns = dict(rows.columns)
    for name, column in rows.columns.items():
        if column.dtype != object or name in (GROUP, *spec.file_options.categories):
            continue
        counts = Counter(column.tolist())
        keep = "If they are meant as typed, list the column under categories in the spec."
        if len(counts) > max(10, len(rows) / 2):
            found = f"column {quoted(name)} is text, with {len(counts):,} different values such as {quoted(column[0])}"
            raise BayesError(found, f"If they are numbers, remove their units. {keep}", rows.place(0))
        usual: dict[str, str] = {}
        for label in sorted(counts, key=lambda label: (-counts[label], label)):
            first = usual.setdefault(folded(label), label)
            place = rows.place(int(np.argmax(column == label))) if first != label else ""
            # Genotypes such as AA, Aa and aa differ in nothing else.
            if place and len(label) == 2 and label.lower() != "no":
                found = f"in column {quoted(name)}, {quoted(label)} and {quoted(first)} differ only in case"
                raise BayesError(found, f"Spell them alike. {keep}", place)
            if place:
                note(f"{place}: in column {quoted(name)}, took {quoted(label)} as {quoted(first)}")
        common = Labels((label for label in usual.values() if counts[label] >= 5), "category")
        for label in (label for label in usual.values() if counts[label] == 1):
            near = common.nearest(label, 0.81)
            if near and re.sub(r"\D", "", near) == re.sub(r"\D", "", label):
                found = f"in column {quoted(name)}, {quoted(label)} appears once, and is nearly {quoted(near)}"
                raise BayesError(found, f"Correct it. {keep}", rows.place(int(np.argmax(column == label))))
        if len(usual) < len(counts):
            spelling = {label: usual[folded(label)] for label in counts}
            columns[name] = np.array([spelling[label] for label in column], object)
    return Observations(rows.experiment, rows.outcome, rows.source, rows.line, rows.weight, columns)


class GroupNames:
    """Groups that differ only in case or spacing are one, under the spelling that came first."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def __call__(self, cell: str, missing: Missing) -> str:
        return "(missing)" if missing(cell, False) else first_spelling(cell.strip(), self._first, "rename one")
