"""All rounding, for every format."""

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from bayescli import limits
from bayescli.engine.numerics.probability import Log, NearlyOne, Number, as_double
from bayescli.report.blocks import Blank, Fine, Shown

DIGITS = 4
# Fractions and logarithms agree this far, so rounding here first makes a half round the same way in both.
_TRUSTED = 12
# A number just short of 1 gets more digits, up to this many.
_NINES = 6


class Style(NamedTuple):
    # None is 4 for people, and all there are for machines.
    digits: int | None = None
    fractions: bool = False


def number_text(value: Shown, style: Style) -> str:
    """Trailing zeros are dropped only where nothing was rounded away: 0.25, but 0.2500 for 0.24999."""
    if isinstance(value, Blank):
        return "______"
    if isinstance(value, Fine):
        return number_text(value.value, style._replace(digits=style.digits or _digits_for(value)))
    text = _rounded(value, style)
    if not text.startswith("1") or text.rstrip("0").rstrip(".") != "1" or not _short_of_one(value):
        return text
    longer = (_rounded(value, Style(digits)) for digits in range(style.digits or DIGITS, _NINES + 1))
    return next((each for each in longer if each.startswith("0")), ">0." + "9" * _NINES)


def _digits_for(fine: Fine) -> int:
    size = abs(as_double(fine.value))
    if not (0 < size < math.inf and 0 < fine.unit < math.inf):
        return DIGITS
    return min(max(math.floor(math.log10(size)) - math.floor(math.log10(fine.unit) + 1e-9) + 1, DIGITS), limits.DIGITS)


def _short_of_one(value: Number) -> bool:
    """Of a number that rounds to 1. In a double, the last few digits may be rounding alone."""
    if isinstance(value, Fraction | int):
        return value < 1
    return isinstance(value, NearlyOne) or float(value) < 1 - 1e-12


def _rounded(value: Number, style: Style) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, Fraction) and style.fractions:
        return fraction_text(value)
    digits = style.digits or DIGITS
    if isinstance(value, Fraction):
        trusted = _context(max(_TRUSTED, digits)).divide(Decimal(value.numerator), Decimal(value.denominator))
    elif isinstance(value, Log) and 700 < abs(value.log) < math.inf:
        if abs(value.log) > 1e14:
            return f"10^{number_text(value.log / math.log(10), Style(DIGITS))}"
        known = min(_TRUSTED, 15 - int(math.log10(abs(value.log))))
        trusted, digits = _context(known).exp(Decimal(value.log)), min(digits, known)
    elif not math.isfinite(double := float(value)):
        return "undefined" if math.isnan(double) else "infinite" if double > 0 else "-infinite"
    else:
        trusted, digits = _context(_TRUSTED).create_decimal_from_float(double), min(digits, _TRUSTED)
    if not trusted:
        return "0"
    whole_digits = trusted.adjusted() + 1
    context = _context(max(digits, whole_digits) if whole_digits <= _TRUSTED else digits)
    rounded = context.normalize(trusted) if context.plus(trusted) == trusted else context.plus(trusted)
    return f"{rounded:f}" if -4 <= rounded.adjusted() < _TRUSTED else f"{rounded:e}".replace("e+", "e")


def fraction_text(value: Fraction) -> str:
    """Through Decimal, since Python refuses to write an integer of more than 4,300 digits."""
    top, bottom = Decimal(value.numerator), Decimal(value.denominator)
    return f"{top}" if bottom == 1 else f"{top}/{bottom}"


def full_text(value: Shown, style: Style) -> str:
    """For machines: every digit unless fewer were asked for, and nothing for what is undefined."""
    if type(value) is float and not style.digits and math.isfinite(value):
        return repr(value).removesuffix(".0")
    assert not isinstance(value, Blank), "a worksheet is for people"
    if isinstance(value, Fine):
        value = value.value
    if isinstance(value, int):
        return str(value)
    double = as_double(value)
    beyond_doubles = not 1e-300 < abs(double) < 1e300 and value
    if beyond_doubles and (isinstance(value, Fraction) or (isinstance(value, Log) and abs(value.log) <= 1e14)):
        return number_text(value, Style(style.digits or 17))
    if not math.isfinite(double):
        return "" if math.isnan(double) else repr(double)
    text = number_text(value, Style(style.digits)) if style.digits else ""
    return text if text and not text.startswith(">") else repr(double).removesuffix(".0")


def _context(digits: int) -> Context:
    return Context(digits, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX)
