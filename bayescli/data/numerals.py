"""Numbers as spreadsheets write them: decimal commas, and marks between thousands."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from fractions import Fraction

from bayescli import limits
from bayescli.errors import BayesError, quoted
from bayescli.lazy import np
from bayescli.spec.labels import Labels
from bayescli.spec.numbers import parse_number

_END = r"(?:[eE][-+]?\d+)?\s?%?"
_WITH_COMMA = r"[-+−]?(?:\d*,\d+|[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+,\d+)" + _END
_WITH_POINT = r"[-+−]?\d*\.\d+" + _END
_EITHER_WAY = r"[-+−]?[1-9]\d{0,2}([.,])\d{3}\s?%?"
_GROUPED = r"[-+−]?[1-9]\d{0,2}([,.'\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)\.\d+)?\s?%?"
# What a double holds as well as a fraction would, and no mark is in doubt.
_SIMPLE = re.compile(r"-?(?![1-9]\d{0,2}\.\d{3}$)[0-9]{1,14}(\.[0-9]{1,30})?")
_SIGNS = {
    "decimal comma": _WITH_COMMA,
    "decimal point": _WITH_POINT,
    "commas between thousands": r"[-+−]?[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?\s?%?",
    "points between thousands": r"[-+−]?[1-9]\d{0,2}(?:\.\d{3})+",
}
_SETTLE = "Give --decimal point or --decimal comma, or save the numbers with no thousands separator."


class Stored(str):
    """A number that its file holds as a number, as a workbook or JSON does. Its point is never in doubt."""


def cell_of(value: object) -> str:
    """Any stored value as the text that a person would have typed."""
    if isinstance(value, str):
        return value
    # numpy's own numbers.
    value = value.item() if hasattr(value, "dtype") and hasattr(value, "item") else value
    if value is None or value != value:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return Stored(str(value).removesuffix(".0")) if isinstance(value, int | float) else str(value)


def is_numeral(cell: str) -> bool:
    """Under either decimal mark."""
    text = cell.strip()
    try:
        return (
            any(re.fullmatch(form, text) for form in (_SIMPLE, _WITH_COMMA, _GROUPED)) or parse_number(text) is not None
        )
    except BayesError:
        return True


class Numerals:
    """The numbers in one file's used columns. `1,234` is read only if they, or the user, show which mark is decimal.

    Each sign only adds to what is known, so the reading does not depend on the order of the cells.
    """

    def __init__(self, declared: str | None = None, semicolons: bool = False, below_thousands: bool = False) -> None:
        self.declared = declared
        # Semicolons come from where a point may separate thousands.
        self._semicolons = semicolons
        # Probabilities, say, in which a lone mark can only be decimal.
        self._below_thousands = below_thousands
        self._signs: set[str] = set()
        # By mark, the refusal of the first cell that could be read either way.
        self._doubts: dict[str, BayesError] = {}

    def learn(self, cells: Iterable[str], place: Callable[[str], str] = lambda _: "") -> None:
        marked = [cell for cell in cells if ("," in cell or "." in cell) and type(cell) is not Stored]
        if self.declared or self._below_thousands or not marked:
            return
        text = "\n".join(map(str.strip, marked))
        for sign, form in _SIGNS.items():
            if sign not in self._signs and re.search(f"(?m)^(?!{_EITHER_WAY}$){form}$", text):
                self._signs.add(sign)
        for mark in ".,":
            if mark not in self._doubts and (found := re.search(rf"(?m)^(?=[^{mark}\n]*[{mark}]){_EITHER_WAY}$", text)):
                cell = next((cell for cell in marked if cell.strip() == found[0]), None)
                if cell is not None:
                    why = f"{quoted(found[0])} is ambiguous: the mark may be a decimal one, or separate thousands"
                    self._doubts[mark] = BayesError(why, _SETTLE, place(cell))

    @property
    def doubt(self) -> BayesError | None:
        """The refusal that is due unless a later cell settles it."""
        return next((error for mark, error in self._doubts.items() if self._is_decimal(mark) is None), None)

    def may_learn_from(self, text: str) -> bool:
        """False if every number here that has a decimal point can be taken at its face value."""
        if self.declared or self._below_thousands:
            return self.declared == "comma"
        if self._semicolons and "decimal point" not in self._signs:
            return "." in text
        if "." in self._doubts or "." not in text:
            return False
        codes = np.frombuffer(f"{text}   ".encode(), np.uint8)
        digit = codes - ord("0") <= 9
        return bool(np.any((codes[:-4] == ord(".")) & digit[1:-3] & digit[2:-2] & digit[3:-1] & ~digit[4:]))

    @property
    def has_decimal_commas(self) -> bool:
        return self.declared == "comma" or "decimal comma" in self._signs

    def plain(self, cell: str) -> str:
        """The cell with a decimal point and no grouping, if it is a number; else as it is."""
        if type(cell) is Stored:
            return cell
        text = cell.strip()
        if either := re.fullmatch(_EITHER_WAY, text):
            decimal = self._is_decimal(either[1])
            if decimal is None:
                self.learn([cell])
                raise self._doubts[either[1]]
            return text.replace(either[1], "." if decimal else "")
        if grouped := re.fullmatch(_GROUPED, text):
            return text.replace(grouped[1], "")
        if self.declared != "point" and re.fullmatch(_WITH_COMMA, text):
            return re.sub(r"[.\s]", "", text).replace(",", ".")
        if self.declared == "comma" and re.fullmatch(_WITH_POINT, text):
            found = f"{quoted(text)} has a decimal point, but the decimal mark was given as a comma"
            raise BayesError(found, "Save the files with one mark. A spec's own data_file takes the key decimal.")
        return text

    def read(self, cell: str) -> Fraction | float | None:
        if self.declared != "comma" and _SIMPLE.fullmatch(cell):
            return float(cell)
        value = parse_number(self.plain(cell))
        if value is not None and abs(value) > limits.MAGNITUDE:
            raise BayesError(f"the number {quoted(cell)} is past the limit", "Change the units: 1e100 is the most.")
        return value

    def label(self, cell: str, labels: Labels) -> str | None:
        """The label that is this number. `1,250` is in no doubt if only one of its readings is a label."""
        either = None if self.declared or type(cell) is Stored else re.fullmatch(_EITHER_WAY, cell.strip())
        readings = [either[0].replace(either[1], mark) for mark in (".", "")] if either else []
        fits = list(filter(None, map(labels.find, readings)))
        return fits[0] if len(fits) == 1 else labels.find(self.plain(cell)) if fits or not either else None

    def _is_decimal(self, mark: str) -> bool | None:
        """What the mark of `1,234` or `1.234` is; None if that is not known."""
        if self.declared:
            return (self.declared == "comma") == (mark == ",")
        signs = self._signs
        if self._below_thousands:
            return True
        if mark == ",":
            decimal, thousands = "decimal comma" in signs, "commas between thousands" in signs
            return None if decimal == thousands else decimal
        if signs & {"decimal comma", "points between thousands"}:
            return None
        return True if "decimal point" in signs or not self._semicolons else None
