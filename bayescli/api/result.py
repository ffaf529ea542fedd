"""What the library's functions return."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn

import orjson

from bayescli import report
from bayescli.api.models import Answer, Model
from bayescli.errors import BayesError, listed
from bayescli.lazy import logarithms_of_zero
from bayescli.render import json
from bayescli.render.numbers import Style
from bayescli.results.view import Audience, View

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_READER = Audience(for_people=True, tables=True)


@contextmanager
def library_call() -> Iterator[None]:
    """Errors name keywords here, and not the command's options."""
    try:
        with logarithms_of_zero():
            yield
    except BayesError as error:
        for each in error.each():
            each.in_keywords()
        raise


class Result:
    """The answer to one question. Its attributes are the keys of its JSON, and it never changes.

    It prints as the terminal's tables, shows as Markdown in a notebook, and may stand for a spec in the next call.
    """

    __slots__ = ("_answer", "_fields", "_json", "_style")
    _answer: Answer
    _fields: dict[str, Any]
    _json: bytes
    _style: Style

    def __init__(self, answer: Answer, notes: list[str], style: Style) -> None:
        text = json.render(report.document_of(answer.record, notes), style.fractions, indent=False)
        for name, value in (("_answer", answer), ("_fields", {}), ("_json", text), ("_style", style)):
            object.__setattr__(self, name, value)
        if getattr(answer.record, "view", View()).show:
            # A table that is not there is an error now, and not when the result is printed.
            repr(self)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. It is yours to change."""
        document: dict[str, Any] = orjson.loads(self._json)
        return document

    def to_spec(self) -> str:
        """What `--format spec` prints: the spec, with everything observed so far."""
        from bayescli.api.options import Options
        from bayescli.api.session import Session
        from bayescli.api.update import saved

        with library_call():
            [model] = self._models(most=1)
            return saved(Session(), model, Options())

    def to_markdown(self) -> str:
        from bayescli.render import markdown

        return self._written(markdown.render)

    def to_latex(self) -> str:
        from bayescli.render import latex

        return self._written(latex.render)

    def to_beamer(self) -> str:
        from bayescli.render import beamer

        return self._written(beamer.render, _READER._replace(slides=True))

    def plot(self, panel: str | None = None) -> Figure:
        """What `--plot` draws. It needs matplotlib, the extra `plot`."""
        with library_call():
            try:
                from bayescli.render import plot
            except ModuleNotFoundError as error:
                raise BayesError("a plot needs matplotlib", "Install it beside bayescli.") from error
            figure = report.figure_of(self._answer.again(Audience(figure=True)), lambda _: None, panel)
            return plot.drawn(figure, self._style)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not self._fields:
            self._fields.update(_frozen(self.to_dict()))
        if name not in self._fields:
            raise AttributeError(f"this result has no {name!r}; it has {listed(self._fields, most=30)}")
        return self._fields[name]

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a result cannot be changed; to_dict() gives a copy that can")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.to_dict()]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._json == other._json

    def __hash__(self) -> int:
        return hash(self._json)

    def __copy__(self) -> Result:
        return self

    def __deepcopy__(self, memo: object) -> Result:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a result cannot be pickled; keep its to_dict(), or its to_spec() to carry on from")

    def __repr__(self) -> str:
        from bayescli.render import terminal

        return self._written(lambda blocks, style: terminal.render(blocks, style, terminal.Screen())).rstrip("\n")

    def _repr_markdown_(self) -> str:
        return self.to_markdown()

    def _written(self, render: Callable[..., Iterator[str]], audience: Audience = _READER) -> str:
        from bayescli.report.blocks import Text

        with library_call():
            notes = [Text((f"note: {note}",)) for note in self.notes]
            return "\n".join(render([*report.blocks_of(self._answer.again(audience)), *notes], self._style))

    def _models(self, most: int | None = None) -> list[Model]:
        models = list(self._answer.models)
        if not models or len(models) > (most or len(models)):
            why = f"is of {len(models)} models, and one is needed here" if models else "ends with no belief"
            raise BayesError(f"this result {why}", "Carry on from a result of update.")
        return models


def _refuse_change(*_: object, **__: object) -> NoReturn:
    raise TypeError("a result cannot be changed; to_dict() gives a copy that can")


class _FrozenDict(dict[str, Any]):
    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse_change

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return dict, (dict(self),)


class _FrozenList(list[Any]):
    __setitem__ = __delitem__ = __iadd__ = __imul__ = _refuse_change
    append = clear = extend = insert = pop = remove = reverse = sort = _refuse_change

    def __reduce__(self) -> tuple[type, tuple[object]]:
        return list, (list(self),)


def _frozen(value: Any) -> Any:
    if isinstance(value, dict):
        return _FrozenDict((key, _frozen(each)) for key, each in value.items())
    return _FrozenList(map(_frozen, value)) if isinstance(value, list) else value
