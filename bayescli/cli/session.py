"""One run of a verb: what it has read, and what it has to say on standard error."""

import os
import shutil
import sys
import textwrap
from contextlib import suppress
from pathlib import PurePath
from typing import NamedTuple, TextIO

import typer

from bayescli.cli.options import Cutting, Data
from bayescli.cli.progress import Progress
from bayescli.data.samples import PREFIX, locate
from bayescli.data.text import STDIN, Reading, display_name, identity, read_spec_text
from bayescli.errors import BayesError, Problems
from bayescli.render.text import visible
from bayescli.spec.parse import parse_spec
from bayescli.spec.types import RegressionSpec, Spec, StoredFile

_MOST_MESSAGES = 50


class Loaded(NamedTuple):
    name: str
    path: str
    spec: Spec | RegressionSpec


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def wants_colour(stream: TextIO) -> bool:
    return not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb" and is_terminal(stream)


class Session:
    def __init__(self) -> None:
        self.progress = Progress(is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb")
        self.inputs: list[str] = []
        # Notes wait until the results are out, so that they are the last thing on the screen.
        self.live = False
        self._notes: dict[str, bool] = {}

    def note(self, text: str) -> None:
        if text not in self._notes and len(self._notes) < _MOST_MESSAGES:
            self._notes[text] = False
            if self.live:
                self.finish()

    def go_live(self) -> None:
        self.live = True
        self.finish()

    def finish(self) -> None:
        self.progress.stop()
        for text in [text for text, said in self._notes.items() if not said]:
            self._notes[text] = True
            self._say("note:", "yellow", text)

    def complain(self, error: BayesError) -> None:
        errors = error.each()
        for each in errors[:_MOST_MESSAGES]:
            self._say("error:", "red", f"{each.place}: {each.found}" if each.place else each.found, each.remedy)
        if len(errors) > _MOST_MESSAGES:
            self._say("error:", "red", f"and {len(errors) - _MOST_MESSAGES:,} more")

    def load(self, paths: list[str] | None, cutting: Cutting | None = None) -> list[Loaded]:
        paths = self.spec_paths(paths)
        names = model_names(paths)
        problems, loaded = Problems(), []
        for name, path in zip(names, paths, strict=True):
            with problems.gather():
                text = read_spec_text(self.claim(path))
                spec = parse_spec(text, display_name(path), self.note, cutting.overrides() if cutting else None)
                loaded.append(Loaded(name, path, spec))
        problems.stop_if_any()
        return loaded

    def spec_paths(self, paths: list[str] | None) -> list[str]:
        if not paths and (sys.stdin is None or is_terminal(sys.stdin)):
            raise BayesError("no spec was given", "Name a YAML file, or try one that comes with bayes: example:coins.")
        return paths or [STDIN]

    def claim(self, path: str) -> str:
        """Record an input, so that it is not overwritten, and standard input is not read for two purposes."""
        if path == STDIN and STDIN in self.inputs:
            remedy = "Put the spec or the data in a file, and name it."
            raise BayesError("standard input cannot give two things", remedy)
        self.inputs.append(path)
        return path

    def stored_path(self, loaded: Loaded, stored: StoredFile) -> str:
        """A spec's data_file, which is relative to the spec."""
        if stored.path.startswith(PREFIX):
            return self.claim(stored.path)
        folder = "" if loaded.path == STDIN else os.path.dirname(locate(loaded.path))
        path = os.path.join(folder or ("." if stored.path == STDIN else ""), os.path.expanduser(stored.path))
        if identity(path) is None:
            remedy = "Its path is taken from the spec's own folder."
            raise BayesError(f"there is no data_file {path}", remedy, stored.place)
        return self.claim(path)

    def reading(self, data: Data, readers: int = 1) -> Reading:
        for path in data.data_file or ():
            self.claim(path)

        def progress(what: str, done: float, total: float | None) -> None:
            self.progress.update(visible(what), done, total)

        return Reading(self.note, progress, data.encoding, data.decimal, {} if readers > 1 else None)

    def _say(self, label: str, colour: str, text: str, remedy: str = "") -> None:
        lines = [f"{label} {visible(text)}", *([f"  {visible(remedy)}"] if remedy else [])]
        if is_terminal(sys.stderr):
            width = shutil.get_terminal_size().columns
            wrapper = textwrap.TextWrapper(
                width, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
            )
            lines = list(map(wrapper.fill, lines))
        if wants_colour(sys.stderr):
            lines[0] = typer.style(label, colour, bold=True) + lines[0].removeprefix(label)
        with suppress(OSError, AttributeError):
            sys.stderr.write("\n".join(lines) + "\n")
            sys.stderr.flush()


def model_names(paths: list[str]) -> list[str]:
    """Each file's stem, or its whole path where stems repeat."""
    stems = ["stdin" if path == STDIN else PurePath(display_name(path).removeprefix(PREFIX)).stem for path in paths]
    names = [display_name(path) if stems.count(stem) > 1 else stem for path, stem in zip(paths, stems, strict=True)]
    for name in names:
        if names.count(name) > 1:
            raise BayesError("this is named twice", "Name each file once.", name)
    return names


def check_distinct(learned: list[str], scored: list[str]) -> None:
    seen = set()
    for i, path in enumerate([*learned, *scored]):
        if (found := identity(path)) in seen:
            place = display_name(path)
            if i < len(learned):
                raise BayesError("this file would be learned from twice", "Name it once: in the spec, or here.", place)
            remedy = "Score data that the model has not seen, and each file once."
            raise BayesError("this file is already learned from, so its scores would flatter the model", remedy, place)
        seen |= {found} - {None}
