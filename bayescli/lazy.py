"""Heavy libraries, imported at first use: start-up is most of the time a small problem takes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any, TypeAlias

__all__ = ["Array", "np", "special"]

# A numpy array, or a number that broadcasts as one.
Array: TypeAlias = Any


class _Library:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        # log(0) = -inf is how a ruled-out hypothesis is written here, and no cause for a warning.
        import_module("numpy").seterr(all="ignore")
        value = getattr(import_module(self._name), attribute)
        setattr(self, attribute, value)
        return value


if TYPE_CHECKING:
    import numpy as np
    from scipy import special
else:
    np = _Library("numpy")
    special = _Library("scipy.special")
