"""Modules that only some commands need, imported at first use: `deferred.figures.update_figure(...)`."""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

_PACKAGES = {
    "cli": ("cases", "conversing", "fitting", "scoring_ahead", "scoring_rows", "streaming"),
    "data": ("logs",),
    "engine": ("parameters",),
    "engine.regression": ("validation",),
    "report": ("figures", "update"),
    "spec": ("save",),
    "render": ("csv", "json", "latex", "markdown", "plot", "terminal"),
}

if TYPE_CHECKING:
    from bayescli.cli import cases as cases
    from bayescli.cli import conversing as conversing
    from bayescli.cli import fitting as fitting
    from bayescli.cli import scoring_ahead as scoring_ahead
    from bayescli.cli import scoring_rows as scoring_rows
    from bayescli.cli import streaming as streaming
    from bayescli.data import logs as logs
    from bayescli.engine import parameters as parameters
    from bayescli.engine.regression import validation as validation
    from bayescli.render import csv as csv
    from bayescli.render import json as json
    from bayescli.render import latex as latex
    from bayescli.render import markdown as markdown
    from bayescli.render import plot as plot
    from bayescli.render import terminal as terminal
    from bayescli.report import figures as figures
    from bayescli.report import update as update
    from bayescli.spec import save as save
else:

    def __getattr__(name: str) -> ModuleType:
        for package, modules in _PACKAGES.items():
            if name in modules:
                return import_module(f"bayescli.{package}.{name}")
        raise AttributeError(name)
