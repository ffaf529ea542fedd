"""Which group each of some rows is in."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from bayescli.lazy import Array, np
from bayescli.spec.observations import GROUP, Observations
from bayescli.spec.vectors import codes_of


class Membership(NamedTuple):
    """Some names, and which of them each case has."""

    names: Sequence[str]
    codes: Array

    @classmethod
    def of(cls, rows: Observations) -> "Membership | None":
        if GROUP not in rows.columns:
            return None
        return cls(list(dict.fromkeys(rows.columns[GROUP].tolist())), codes_of(rows.columns[GROUP]))

    def cases(self) -> Iterator[tuple[str, Array]]:
        order = np.argsort(self.codes.astype(np.min_scalar_type(len(self.names))), kind="stable")
        for cases in np.split(order, np.flatnonzero(np.diff(self.codes[order])) + 1):
            yield self.names[self.codes[cases[0]]], cases


def rows_by_group(seen: Observations) -> Iterator[tuple[str, Observations]]:
    """Each group's own rows, in order."""
    groups, plain = Membership.of(seen), seen.with_columns({k: v for k, v in seen.columns.items() if k != GROUP})
    return ((name, plain.take(rows)) for name, rows in (groups.cases() if groups and len(seen) else ()))
