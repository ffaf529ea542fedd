"""Opening specs."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePath
from typing import Any, NamedTuple

from bayescli.api.options import Options
from bayescli.api.session import Session
from bayescli.data.files import STDIN, Origin, display_name, identity
from bayescli.data.samples import PREFIX, locate
from bayescli.data.text import read_spec_text
from bayescli.engine.beliefs.base import Belief
from bayescli.errors import BayesError, Problems
from bayescli.results.view import Audience
from bayescli.spec.nodes import Node
from bayescli.spec.observations import GROUP, Observations
from bayescli.spec.parse import parse_spec
from bayescli.spec.types import RegressionSpec, Spec


class Earlier(NamedTuple):
    """Everything that a result learned from, the spec's own data included."""

    seen: Observations
    files: Sequence[Origin]
    # With predictors: which are categories, how many rows were skipped, and the fit.
    is_text: Mapping[str, bool] = {}
    skipped: int = 0
    belief: Belief | None = None


class Model(NamedTuple):
    """A valid spec, and anything that it has learned since. `bayescli.load` makes one."""

    name: str
    spec: Spec | RegressionSpec
    # What its data_file is relative to.
    folder: str = ""
    notes: Sequence[str] = ()
    earlier: Earlier | None = None

    def __repr__(self) -> str:
        return f"<bayescli.Model {self.name}>"

    @property
    def has_predictors(self) -> bool:
        return isinstance(self.spec, RegressionSpec)

    @property
    def has_groups(self) -> bool:
        return isinstance(self.spec, Spec) and self.spec.columns.by is not None

    def own_file(self, session: Session) -> str | None:
        stored = self.spec.data_file
        if stored is None or self.earlier:
            return None
        path = stored.path
        if not path.startswith(PREFIX):
            path = os.path.join(self.folder or ("." if path == STDIN else ""), os.path.expanduser(path))
            if identity(path) is None:
                remedy = "Its path is taken from the spec's own folder."
                raise BayesError(f"there is no data_file {path}", remedy, stored.place)
        session.claim(path)
        return path


class Answer(NamedTuple):
    # One of the records in `bayescli.results`, for the audience that was named.
    record: Any
    # The same for another audience, without reading anything again.
    again: Callable[[Audience], Any]
    # With all that they now know.
    models: Sequence[Model] = ()


Ask = Callable[[Session, Sequence[Model], Options, Audience], Answer]


def of_one(ask: Callable[[Session, Model, Options, Audience], Answer]) -> Ask:
    return lambda session, models, options, audience: ask(session, models[0], options, audience)


# A path, a sample, standard input, the nodes of a mapping, or a model.
Given = str | Node | Model


def open_models(session: Session, given: Sequence[Given], options: Options) -> list[Model]:
    problems, models = Problems(), []
    for name, each in zip(names_of(given), given, strict=True):
        with problems.gather():
            models.append(open_model(session, each, options)._replace(name=name))
    problems.stop_if_any()
    return models


def open_model(session: Session, given: Given, options: Options) -> Model:
    model = _opened(session, given, options)
    if model.has_groups and model.earlier and len(model.earlier.seen) and GROUP not in model.earlier.seen.columns:
        raise BayesError("what was learned earlier has no groups", "Start again from the spec.", "--by")
    options.require_exact(not isinstance(model.spec, Spec) or model.spec.rational)
    return model


def _opened(session: Session, given: Given, options: Options) -> Model:
    overrides = options.overrides()
    if isinstance(given, Model):
        for note in given.notes:
            session.note(note)
        if not overrides:
            return given
        spec = parse_spec(given.spec.source, given.name, session.note, overrides)
        return given._replace(spec=spec, earlier=given.earlier and given.earlier._replace(belief=None))
    notes: list[str] = []

    def note_of_spec(text: str) -> None:
        notes.append(text)
        session.note(text)

    if isinstance(given, Node):
        return Model(_stem(given), parse_spec(given, given.file, note_of_spec, overrides), "", notes)
    session.claim(given)
    spec = parse_spec(read_spec_text(given), display_name(given), note_of_spec, overrides)
    return Model(_stem(given), spec, folder_of(given), notes)


def folder_of(path: str) -> str:
    return "" if path == STDIN else os.path.dirname(locate(path))


def names_of(given: Sequence[Given | Origin]) -> list[str]:
    """Each file's stem, or its whole path where stems repeat. What has no path is numbered."""
    stems = list(map(_stem, given))
    names = []
    for i, (each, stem) in enumerate(zip(given, stems, strict=True)):
        if stems.count(stem) == 1:
            names.append(stem)
        else:
            names.append(display_name(each) if isinstance(each, str) else f"{stem} {stems[: i + 1].count(stem)}")
        if names.count(names[-1]) > 1:
            raise BayesError("this is named twice", "Name each file once.", names[-1])
    return names


def _stem(given: Given | Origin) -> str:
    if isinstance(given, Node):
        return given.file
    if not isinstance(given, str):
        return given.name
    return "stdin" if given == STDIN else PurePath(display_name(given).removeprefix(PREFIX)).stem
