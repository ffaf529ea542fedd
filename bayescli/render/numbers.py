"""All rounding, for every format."""

import math
from decimal import MAX_EMAX, MIN_EMIN, ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from typing import NamedTuple

from bayescli.engine.probability import Log, Number, as_double

DIGITS = 4
# Fractions and logarithms agree this far, so rounding here first makes a half round the same way in both.
_TRUSTED = 12


class Style(NamedTuple):
    # None is 4 for people, and all there are for machines.
    digits: int | None = None
    fractions: bool = False


def number_text(value: Number, style: Style) -> str:
    """Trailing zeros are dropped only where nothing was rounded away: 0.25, but 1.000 for 0.99999."""
    if isinstance(value, int):
        return f"{value:,}"
    if isinstance(value, Fraction) and style.fractions:
        return str(value)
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


def full_text(value: Number, style: Style) -> str:
    """For machines: every digit unless fewer were asked for, and nothing for what is undefined."""
    if isinstance(value, int):
        return str(value)
    double = as_double(value)
    beyond_doubles = not 1e-300 < abs(double) < 1e300 and value
    if beyond_doubles and (isinstance(value, Fraction) or (isinstance(value, Log) and abs(value.log) <= 1e14)):
        return number_text(value, Style(style.digits or 17))
    if not math.isfinite(double):
        return "" if math.isnan(double) else repr(double)
    return number_text(value, Style(style.digits)) if style.digits else repr(double).removesuffix(".0")


def _context(digits: int) -> Context:
    return Context(digits, ROUND_HALF_UP, MIN_EMIN, MAX_EMAX)
