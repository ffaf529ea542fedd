"""Where results go, and in what format."""

import os
import re
import shutil
import sys
from collections.abc import Iterable, Sequence
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from typing import Any

from bayescli import report
from bayescli.api.models import Ask, Model
from bayescli.api.options import Options
from bayescli.cli.messages import is_terminal, wants_colour
from bayescli.cli.options import Figures, Writing, options_of
from bayescli.cli.session import Command
from bayescli.cli.writing import emit, save
from bayescli.data.files import STDIN, display_name, identity
from bayescli.errors import BayesError, listed
from bayescli.render.numbers import Style
from bayescli.report.blocks import Block
from bayescli.results.view import Audience

NOT_WHEN_SAVING = "does not change a saved spec"
_SUFFIXES = {
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "csv": "csv",
    "md": "markdown",
    "markdown": "markdown",
    "tex": "latex",
    "yaml": "spec",
    "yml": "spec",
}
_IMAGES = ("png", "svg", "pdf")
# Suffixes that promise a format which is not written here, and how to get it.
_FOR_READING = "is for reading: use it with --format table, markdown, latex or beamer"
_NOT_WRITTEN = {
    "pptx": "For slides, give --format beamer and a .tex file, and run pdflatex on it.",
    "pdf": "Write a .tex file and run pdflatex on it. For a figure, give --plot a .pdf file.",
    "html htm docx doc odt rtf epub": "Write a .md file and convert it, as with: pandoc FILE.md -o FILE.{suffix}",
    "xlsx xls ods tsv parquet": "Write a .csv file, which a spreadsheet or a data frame can open and save as that.",
    "png svg jpg jpeg gif webp tif tiff eps": "For a figure, give --plot a .png, .svg or .pdf file.",
    "gz bz2 xz zst zip": "Choose a --format, and pipe the output to a program that compresses it.",
}


def _suffix(path: str | None) -> str:
    return os.path.splitext(path or "")[1][1:].lower()


def _check_output(path: str) -> None:
    place, suffix = f"--output {display_name(path)}", _suffix(path)
    if os.path.basename(path) in ("", ".", "..") or os.path.isdir(path):
        example = os.path.join(display_name(path), "result.txt")
        raise BayesError("cannot write: this names a folder, not a file", f"Name a file, such as {example}.", place)
    for suffixes, remedy in _NOT_WRITTEN.items():
        if suffix in suffixes.split():
            raise BayesError(f"--output does not write .{suffix} files", remedy.format(suffix=suffix), place)


def _how_to_get_matplotlib() -> str:
    """The environments that pipx and uv make have no pip in them."""
    python = f'"{sys.executable}"' if " " in sys.executable else sys.executable
    if os.path.exists(os.path.join(sys.prefix, "pipx_metadata.json")):
        return f"Install it with: pipx inject {os.path.basename(sys.prefix)} matplotlib"
    if os.path.exists(os.path.join(sys.prefix, "uv-receipt.toml")):
        return "Run the uv tool install command that installed bayes again, adding: --with matplotlib"
    if find_spec("pip") is None and shutil.which("uv"):
        return f"Install it with: uv pip install --python {python} matplotlib"
    return f"Install it with: {python} -m pip install matplotlib"


class Output:
    def __init__(self, session: Command, writing: Writing, figures: Figures | None = None, verb: str = "") -> None:
        figures = figures or Figures()
        if writing.json and writing.format not in (None, "json"):
            raise BayesError(f"--json and --format {writing.format} disagree", "Give one of them.")
        self.session = session
        self.path = None if writing.output == STDIN else writing.output
        self.format = "json" if writing.json else writing.format or _SUFFIXES.get(_suffix(self.path), "table")
        self.for_people = self.format in ("table", "markdown", "latex", "beamer")
        self.for_documents = self.format in ("json", "jsonl")
        self.style = Style(figures.digits, figures.fractions)
        self.plot = figures.plot
        self.audience = Audience(
            self.for_people, not self.for_documents, self.plot is not None, self.format == "beamer"
        )
        self._figures = figures
        self._shown = False
        if self.path is not None:
            _check_output(self.path)
        if self.format == "spec":
            self.refuse_figures(NOT_WHEN_SAVING)
        if self.for_documents and figures.digits and not self.plot:
            session.note("--digits is for people; JSON always has full precision")
        if self.plot is not None:
            self._check_plot(self.plot)
        elif figures.panel is not None:
            raise BayesError("--panel picks a part of the plot, and there is none", "Give --plot too.")
        choices = Options(show=figures.show, blank=figures.blank)
        choices.check_tables(verb)
        if not self.for_people:
            choices.refuse(_FOR_READING, "show", "blank")
        if figures.blank:
            self.refuse_plot("would give a worksheet's answers away")

    def without_spec(self, why: str) -> None:
        if self.format == "spec":
            raise BayesError(f"--format spec {why}", "Choose another format.")

    def refuse_figures(self, why: str) -> None:
        options_of(self._figures).refuse(why, "digits", "fractions", "blank")
        self.refuse_plot(why)

    def refuse_plot(self, why: str) -> None:
        if self.plot is not None:
            raise BayesError(f"--plot {why}", "Leave out --plot.")

    def refuse_reasoning(self, options: Options) -> None:
        if not self.for_people:
            options.refuse(_FOR_READING, "explain", "tree")

    def report(self, record: object) -> None:
        """One of the records in `bayescli.results`, in the format that was asked for."""
        self.draw(record)
        if self.for_documents:
            self.write([self.json(report.document_of(record, self.session.notes))])
        else:
            self.write([self.rendered(report.blocks_of(record))])

    def report_sweep(self, ask: Ask, models: Sequence[Model], options: Options) -> None:
        from bayescli.api.vary import varied

        if self.format in ("spec", "jsonl"):
            options.refuse(f"is not written as {self.format}", "vary")
        self.report(varied(ask, self.session, models, options, self.audience).record)

    def report_cases(self, triage: Any) -> None:
        """In CSV and JSON Lines, a line for each."""
        from bayescli.render import cases_csv, jsonlines

        if not self.for_people and triage.view.top is not None:
            raise BayesError("--top shortens a table for people; this format has every row", "Leave out --top.")
        if self.format not in ("csv", "jsonl"):
            self.report(triage)
            return
        self.draw(triage)
        self.write(
            cases_csv.render_triage(triage, self.style)
            if self.format == "csv"
            else map(jsonlines.render, report.lines_of(triage))
        )

    def json(self, document: dict[str, Any]) -> bytes:
        from bayescli.render import json

        return json.render(document, self.style.fractions, indent=self.format == "json")

    def rendered(self, blocks: Iterable[Block]) -> bytes:
        if self.format == "table":
            return self._for_the_terminal(blocks)
        more = {"picture": self._picture()} if self.format == "beamer" else {}
        pieces = import_module(f"bayescli.render.{self.format}").render(blocks, self.style, **more)
        return "\n".join(pieces).encode()

    def _picture(self) -> str | None:
        """The plot's path as slides can include it."""
        if self.plot is None:
            return None
        path = os.path.relpath(self.plot, os.path.dirname(self.path or "") or ".").replace(os.sep, "/")
        if re.fullmatch(r"[\w./ -]+\.(pdf|png)", path, re.ASCII):
            return path
        self.session.note("the slides leave out the plot; LaTeX needs a .pdf or .png file with a plain name")
        return None

    def _for_the_terminal(self, blocks: Iterable[Block]) -> bytes:
        from bayescli.render import terminal

        encoding = "utf-8" if self.path else getattr(sys.stdout, "encoding", None) or "utf-8"
        width, colour = max(shutil.get_terminal_size().columns, 10), not self.path and wants_colour(sys.stdout)
        pieces = list(terminal.render(blocks, self.style, terminal.Screen(width, colour, encoding)))
        text = "\n" * (self._shown and bool(pieces)) + "\n".join(pieces)
        self._shown = self._shown or bool(pieces)
        return text.encode(encoding, "backslashreplace")

    def write(self, pieces: Iterable[bytes]) -> None:
        """Each piece is flushed as it is made."""
        self.check_targets()
        if self.path is not None:
            save(self.path, pieces)
            return
        if sys.stdout is None:
            raise BayesError("standard output is closed", "Give --output.")
        pieces = iter(pieces)
        first = next(pieces, b"")
        if is_terminal(sys.stdout):
            self.session.progress.stop()
        emit(chain([first], pieces))

    def draw(self, record: object) -> None:
        """It comes before the rest is written, since it may fail, or add a note."""
        if self.plot is None:
            return
        from bayescli.render import plot

        self.check_targets()
        figure = report.figure_of(record, self.session.note, self._figures.panel)
        save(self.plot, [plot.render(figure, _suffix(self.plot), self.style, self.session.note)])

    def check_targets(self) -> None:
        inputs = set(map(identity, self.session.inputs)) - {None}
        for path in filter(None, (self.path, self.plot)):
            if identity(path) in inputs and os.path.isfile(path):
                raise BayesError(
                    "this is one of the command's own inputs", "Write to another file.", display_name(path)
                )

    def _check_plot(self, path: str) -> None:
        if _suffix(path) not in _IMAGES:
            remedy = f"End the name with {listed(('.' + kind for kind in _IMAGES), 'or')}."
            raise BayesError("the kind of image is not known", remedy, f"--plot {path}")
        if self.path and os.path.realpath(self.path) == os.path.realpath(path):
            raise BayesError("--output and --plot name the same file", "Give each its own.")
        if find_spec("matplotlib") is None:
            raise BayesError("--plot needs matplotlib", _how_to_get_matplotlib())
