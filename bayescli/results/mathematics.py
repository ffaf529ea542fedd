"""A line of working, in a form that can be written as text or set as mathematics."""

from collections.abc import Iterable
from typing import Any, Literal

Form = Literal["name", "given", "integral", "quotient", "power", "root"]


class Math:
    """One of these, with its parts in this order:

    name: a parameter. given: a function's letter, an event, and any conditions. integral: what, and over what.
    quotient: top and bottom. power: base and exponent. root: of what.
    """

    def __init__(self, form: Form, *parts: "Expression | Piece") -> None:
        self.form = form
        self.parts: tuple[Expression, ...] = tuple(part if isinstance(part, tuple) else (part,) for part in parts)


# Words, numbers, or mathematics.
Piece = Any
Expression = tuple[Piece, ...]


def joined_by(between: str, lines: Iterable[Expression]) -> Expression:
    return tuple(piece for i, line in enumerate(lines) for piece in ((between, *line) if i else line))


def symbol(*names: str) -> Expression:
    return joined_by(", ", ((Math("name", name),) for name in names))


def notation(event: str | Expression, *given: str | Expression, letter: str = "P") -> Math:
    """A text is a label, which is shown as it is."""
    return Math("given", letter, event, *filter(None, given))


def over(top: Expression | Piece, bottom: Expression | Piece) -> Math:
    return Math("quotient", top, bottom)


def power(base: Expression | Piece, exponent: Expression | Piece) -> Math:
    return Math("power", base, exponent)
