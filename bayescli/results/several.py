"""What `update` answers for several specs on the same data."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from bayescli.results.update import Updated
from bayescli.results.view import View


class Several(NamedTuple):
    view: View
    # Each one's own record, by its name.
    records: Mapping[str, Any]

    @property
    def alike(self) -> dict[str, Updated]:
        """Those that can stand side by side: all of them, or none."""
        return dict(self.records) if all(isinstance(each, Updated) for each in self.records.values()) else {}
