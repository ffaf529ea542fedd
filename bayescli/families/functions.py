"""Special functions in logarithms, so that far tails keep their digits."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

from bayescli.lazy import Array, np, special

_UNDERFLOW = 1e-280
_TABLED = 1 << 18


def log_gamma(x: Array) -> Array:
    # A short list does not repay the import of scipy.
    if np.size(x) > 2000:
        return special.gammaln(x)
    values = [math.lgamma(v) if 0 < v < 1e300 else math.inf for v in np.ravel(x).tolist()]
    return np.reshape(values, np.shape(x))


def x_log_y(x: Array, y: Array) -> Array:
    """x log y, where 0 log 0 is 0."""
    return np.where(x == 0, 0.0, x * np.log(y))


def x_log_rest(x: Array, y: Array) -> Array:
    """x log(1 - y), where 0 log 0 is 0."""
    return np.where(x == 0, 0.0, x * np.log1p(-y))


def log_rest(log_p: Array) -> Array:
    """log(1 - p) from log p."""
    log_p = np.minimum(log_p, 0.0)
    return np.where(log_p > -0.5, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def log_difference(larger: Array, smaller: Array) -> Array:
    return np.where(larger == -math.inf, -math.inf, larger + log_rest(smaller - larger))


def log_sum(logs: Array, axis: int = -1) -> Array:
    top = np.max(logs, axis=axis, keepdims=True, initial=-math.inf)
    top = np.where(np.isfinite(top), top, 0.0)
    scaled = logs - top
    return np.log(np.exp(scaled, out=scaled).sum(axis=axis)) + top.squeeze(axis)


def log_rising(a: Array, k: Array) -> Array:
    """log of a (a + 1) ... (a + k - 1). Two log-gammas would cancel when a is large."""
    a = np.asarray(a, float)
    b = a + k
    if np.all(a <= 1000):
        return log_gamma(b) - log_gamma(a)
    stirling = (a - 0.5) * np.log1p(k / a) + k * (np.log(b) - 1) + (1 / b - 1 / a) / 12
    stirling -= (1 / (b * b * b) - 1 / (a * a * a)) / 360
    return stirling if np.all(a > 1000) else np.where(a > 1000, stirling, log_gamma(b) - log_gamma(a))


def rising(a: Fraction, k: int) -> Fraction:
    top, bottom = a.as_integer_ratio()
    return Fraction(math.prod(range(top, top + k * bottom, bottom)), bottom**k)


@cache
def _log_factorials() -> Array:
    return special.gammaln(np.arange(1.0, _TABLED + 1))


def log_choose(n: Array, k: Array) -> Array:
    if np.broadcast(n, k).size > 20_000 and np.max(n) < _TABLED:
        # A large grid asks for the same few factorials over and over.
        top, bottom, rest = (_log_factorials().take(np.asarray(m, np.intp), mode="clip") for m in (n, k, n - k))
        return top - bottom - rest
    k = np.minimum(k, n - k)
    return log_rising(n - k + 1, k) - log_gamma(k + 1)


def log_beta(a: Array, b: Array) -> Array:
    small = np.minimum(a, b)
    return log_gamma(small) - log_rising(np.maximum(a, b), small)


def log_beta_tail(a: Array, b: Array, x: Array, rest: Array) -> Array:
    """log I_x(a, b), given 1 - x too."""
    a, b, x, rest = np.broadcast_arrays(a, b, x, rest)
    tail, high = np.empty(x.shape), rest < 1e-3
    tail[~high] = special.betainc(a[~high], b[~high], x[~high])
    tail[high] = special.betaincc(b[high], a[high], rest[high])
    return _logs_of(tail, x > 0, _far_beta, a, b, x, rest)


def log_beta_tails(a: Array, b: Array, x: Array, rest: Array) -> tuple[Array, Array]:
    return log_beta_tail(a, b, x, rest), log_beta_tail(b, a, rest, x)


def log_t_tail(df: Array, distance: Array) -> Array:
    """log P(T > distance) for Student's t."""

    def far(df: Array, distance: Array) -> Array:
        return _far_beta(df / 2, 0.5, df / (df + distance**2), 1 / (1 + df / distance**2)) - math.log(2)

    df, distance = np.broadcast_arrays(df, distance)
    return _logs_of(special.stdtr(df, -distance), distance < math.inf, far, df, distance)


def log_gamma_tails(a: Array, x: Array) -> tuple[Array, Array]:
    a, x = np.broadcast_arrays(a, x)
    return (
        _logs_of(special.gammainc(a, x), x > 0, _far_gamma_below, a, x),
        _logs_of(special.gammaincc(a, x), x < math.inf, _far_gamma_above, a, x),
    )


def _logs_of(tail: Array, possible: Array, far: Callable[..., Array], *arguments: Array) -> Array:
    logs = np.array(np.log(tail))
    lost = (tail < _UNDERFLOW) & possible
    if np.any(lost):
        logs[lost] = far(*(argument[lost] for argument in arguments))
    return logs


def _continued(first: Array, term: Callable[[int], tuple[Array, Array]]) -> Array:
    """first + a1 / (b1 + a2 / (b2 + ...)). This far into a tail a few terms are enough."""
    value = 0.0
    for n in range(60, 0, -1):
        top, bottom = term(n)
        value = top / (bottom + value)
    return first + value


def _far_beta(a: Array, b: Array, x: Array, rest: Array) -> Array:
    def term(n: int) -> tuple[Array, Array]:
        m = n // 2
        top = -(a + m) * (a + b + m) if n % 2 else m * (b - m)
        return top * x / ((a + n - 1) * (a + n)), 1.0

    log_x = np.where(x > 0.5, np.log1p(-rest), np.log(x))
    return a * log_x + b * np.log(rest) - np.log(a) - log_beta(a, b) - np.log(_continued(1.0, term))


def _far_gamma_below(a: Array, x: Array) -> Array:
    fraction = _continued(a, lambda n: (-(a + n // 2) * x if n % 2 else n // 2 * x, a + n))
    return a * np.log(x) - x - log_gamma(a) - np.log(fraction)


def _far_gamma_above(a: Array, x: Array) -> Array:
    fraction = _continued(x + 1 - a, lambda n: (n * (a - n), x + 2 * n + 1 - a))
    return a * np.log(x) - x - log_gamma(a) - np.log(fraction)
