"""Bayes tables and predictive probabilities.

A spec is a model, data updates it, and each verb asks it one question:

>>> import bayescli
>>> bayescli.update("example:coins", data="H").posterior["A"]
0.4
"""

from importlib import import_module
from typing import TYPE_CHECKING

from bayescli.errors import BayesError, ImpossibleData

__version__ = "0.2.0"
__all__ = [
    "BayesError",
    "ImpossibleData",
    "Model",
    "Result",
    "check",
    "decide",
    "load",
    "predict",
    "score",
    "simulate",
    "update",
]

if TYPE_CHECKING:
    from bayescli.api.models import Model
    from bayescli.api.result import Result
    from bayescli.api.verbs import check, decide, load, predict, score, simulate, update
else:

    def __getattr__(name):
        """The library loads at first use, so that importing the package costs next to nothing."""
        if name not in __all__:
            raise AttributeError(f"module 'bayescli' has no attribute {name!r}")
        return getattr(import_module("bayescli.api.verbs"), name)

    def __dir__():
        return [*__all__, "__version__"]
