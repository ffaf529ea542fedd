"""One call of a verb: what it has read, and what it has to say."""

from __future__ import annotations

from collections.abc import Sequence

from bayescli.api.options import Options
from bayescli.data.files import STDIN, Origin, display_name, identity
from bayescli.data.reading import Reading
from bayescli.errors import BayesError
from bayescli.render.text import visible


class Session:
    """The command line overrides `note` and `report_progress`, to show them as they come."""

    # Whether a figure may be asked for after the data have been read.
    may_draw_later = False

    def __init__(self) -> None:
        self.inputs: list[Origin] = []
        self._notes: dict[str, None] = {}
        self._shared: dict[str, list[bytes]] | None = None

    @property
    def notes(self) -> list[str]:
        return list(self._notes)

    def note(self, text: str) -> None:
        self._notes[visible(text)] = None

    def report_progress(self, what: str, done: float, total: float | None) -> None:
        """Nothing is printed from the library."""

    def claim(self, origin: Origin) -> None:
        """Record an input, so that it is not overwritten, and standard input is not read for two purposes."""
        if isinstance(origin, str) and origin == STDIN and any(each == STDIN for each in self.inputs):
            remedy = "Put the spec or the data in a file, and name it."
            raise BayesError("standard input cannot give two things", remedy)
        self.inputs.append(origin)

    def share_files(self) -> None:
        """Several specs will each ask for the same reading."""
        self._shared = {}

    def reading(self, options: Options, readers: int = 1, live: bool = False) -> Reading:
        """For so many specs, which each read every file."""
        files = [each for each in (*(options.data_file or ()), options.cases, options.test) if each is not None]
        for origin in files if not self._shared else ():
            self.claim(origin)
        kept: dict[str, list[bytes]] | None = {} if readers > 1 else self._shared
        return Reading(self.note, self.report_progress, options.file_options(), kept, bool(files), live, live)


def check_distinct(learned: Sequence[Origin], scored: Sequence[Origin] = ()) -> None:
    seen = set()
    for i, origin in enumerate([*learned, *scored]):
        if (found := identity(origin)) in seen:
            place = display_name(origin)
            if i < len(learned):
                raise BayesError("this file would be learned from twice", "Name it once: in the spec, or here.", place)
            remedy = "Score data that the model has not seen, and each file once."
            raise BayesError("this file is already learned from, so its scores would flatter the model", remedy, place)
        seen |= {found} - {None}
