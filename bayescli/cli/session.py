"""One run of the command, which shows its progress and its notes."""

import os
import re
import sys

from bayescli.api.models import Model, open_models
from bayescli.api.options import Options
from bayescli.api.session import Session
from bayescli.cli.messages import is_terminal, say
from bayescli.cli.progress import ProgressLine
from bayescli.data.files import STDIN
from bayescli.errors import BayesError
from bayescli.render.text import visible


class Command(Session):
    def __init__(self) -> None:
        super().__init__()
        self.progress = ProgressLine(is_terminal(sys.stderr) and os.environ.get("TERM") != "dumb")
        # Notes wait until the results are out, so that they are the last thing on the screen.
        self._live = False
        self._said = 0

    def note(self, text: str) -> None:
        super().note(text)
        if self._live:
            self.finish()

    def report_progress(self, what: str, done: float, total: float | None) -> None:
        self.progress.update(visible(what), done, total)

    def go_live(self) -> None:
        self._live = True
        self.finish()

    def finish(self) -> None:
        self.progress.stop()
        for text in self.notes[self._said :]:
            say("note:", "yellow", text)
        self._said = len(self.notes)

    def models(self, paths: list[str] | None, options: Options) -> list[Model]:
        for path in (path for path in paths or () if path != STDIN and ":" not in path and not os.path.lexists(path)):
            from bayescli.data.samples import samples

            if path.removesuffix(".yaml") in samples():
                remedy = f"For the sample of that name, write example:{path.removesuffix('.yaml')}."
                raise BayesError("there is no such file", remedy, path)
            if paths and path != paths[0] and re.fullmatch(r"[\w=,-]+|[\d./]+", path):
                typed = ",".join(each.strip(",") for each in (*(options.data or ()), *paths[1:]))
                raise BayesError("there is no such file", f"If it is a datum, write --data {typed}.", path)
        return open_models(self, spec_paths(paths), options)


def spec_paths(paths: list[str] | None) -> list[str]:
    if not paths and (sys.stdin is None or is_terminal(sys.stdin)):
        raise BayesError("no spec was given", "Name a YAML file, or try one that comes with bayes: example:coins.")
    return paths or [STDIN]
