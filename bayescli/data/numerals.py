"""Numbers as spreadsheets write them: decimal commas, and marks between thousands."""

import re
from collections.abc import Sequence
from fractions import Fraction

from bayescli import limits
from bayescli.errors import BayesError, quoted
from bayescli.lazy import Array, np
from bayescli.spec.numbers import parse_number

_END = r"(?:[eE][-+]?\d+)?\s?%?"
_WITH_COMMA = r"[-+−]?(?:\d*,\d+|[1-9]\d{0,2}(?:[. \u00a0\u202f]\d{3})+,\d+)" + _END
_EITHER_WAY = r"[-+−]?[1-9]\d{0,2}[.,]\d{3}\s?%?"
_GROUPED = r"[-+−]?[1-9]\d{0,2}([,.'\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)\.\d+)?\s?%?"
_SETTLE = "Give --decimal point or --decimal comma, or save the numbers with no thousands separator."


def is_missing(cell: str) -> bool:
    """In a column of numbers."""
    return cell.strip().upper() in ("", "NA", "N/A", "#N/A")


class Numerals:
    """The numbers of one file. `1,234` is read only once the file, or the user, has shown which mark is decimal."""

    def __init__(self, decimal: str | None = None) -> None:
        self.declared = decimal
        self.comma = decimal == "comma"
        self.unsure = self._point = self._doubtful_points = False

    def learn(self, text: str, separator: str) -> None:
        """Look through these lines for a number that shows which mark is decimal."""
        if self.comma or self.declared:
            return
        bound = '"' if separator == "," else f'["\n{re.escape(separator)}]'

        def shown(number: str) -> bool:
            cells = re.finditer(f"{bound} *({number}) *(?={bound})", "\n" + text)
            return any(not re.fullmatch(_EITHER_WAY, cell[1]) for cell in cells)

        self.comma = "," in text and (separator != "," or '"' in text) and shown(_WITH_COMMA)
        if self.comma and self._doubtful_points:
            found = "numbers such as 1.234 are ambiguous here, since a later one has a decimal comma"
            raise BayesError(found, _SETTLE)
        if separator != "," and "." in text and not self._point and not self.comma:
            self._point = shown(r"[-+]?\d*\.\d+" + _END)
            self._doubtful_points |= bool(re.search(f"{bound} *{_EITHER_WAY} *{bound}", "\n" + text))
        # Semicolons come from where a point may separate thousands.
        self.unsure = separator == ";" and self._doubtful_points and not self._point

    def plain(self, cell: str) -> str:
        """The cell with a decimal point and no grouping, if it is a number; else as it is."""
        cell = cell.strip()
        if re.fullmatch(_EITHER_WAY, cell) and not self.declared and (self.unsure or self.comma == ("." in cell)):
            raise BayesError(
                f"{quoted(cell)} is ambiguous: the mark may be a decimal one, or separate thousands",
                _SETTLE,
            )
        grouped = re.fullmatch(_GROUPED, cell)
        one_mark = grouped and re.fullmatch(_EITHER_WAY, cell)
        if grouped and not (one_mark and self.comma == ("," in cell)):
            return cell.replace(grouped[1], "")
        if self.declared != "point" and re.fullmatch(_WITH_COMMA, cell):
            return re.sub(r"[.\s]", "", cell).replace(",", ".")
        if self.declared == "comma" and re.fullmatch(r"[-+]?\d*\.\d+" + _END, cell):
            found = f"{quoted(cell)} has a decimal point, but the decimal mark was given as a comma"
            raise BayesError(found, "Save the files with one mark. A spec's own data_file takes the key decimal.")
        return cell

    def read(self, cell: str) -> Fraction | None:
        value = parse_number(self.plain(cell))
        if value is not None and abs(value) > limits.MAGNITUDE:
            raise BayesError(f"the number {quoted(cell)} is past the limit", "Change the units: 1e100 is the most.")
        return value

    def doubles(self, cells: Sequence[str]) -> Array:
        """All at once, NaN where missing; None unless every cell is a plain decimal within the limit."""
        text = "\n".join(["nan" if cell in ("", "NA") else cell for cell in cells])
        if self.comma and "." not in text:
            text = text.replace(",", ".")
        elif self.comma or self.unsure:
            return None
        if not text.isascii() or text.encode().replace(b"nan", b"").translate(None, b"0123456789.eE+- \n"):
            return None
        try:
            values = np.array(text.split("\n"), float)
        except ValueError:
            return None
        marked_missing = cells.count("") + cells.count("NA")
        fits = len(values) == len(cells) == np.count_nonzero(np.abs(values) <= float(limits.MAGNITUDE)) + marked_missing
        return values if fits else None
