"""`exp` and `log` as plain arithmetic, which the compiler can vectorise.

A call to the C library's would keep a loop scalar, and BP would spend nine tenths of its time
there. In compiled code both have nearly the precision of their argument's type.
"""

import math
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from idmodels._kernel import INLINE_OPTIONS

LN2, LN2_ERROR = math.log(2), 2.3190468138462996e-17  # the second is what rounding lost


def exp(x: float) -> float:
    """Return e^x, or 0 where that is below the smallest normal number."""
    return math.exp(x)


def log(x: float) -> float:
    """Return ln x. At 0 it is about that of the smallest normal number."""
    return math.log(max(x, 1e-308))


def _get_format(x: Any) -> tuple[Any, Any, int, int]:
    """Return a numba type's float and integer types, its mantissa's bits and exponent's bias."""
    return (
        (np.float32, np.int32, 23, 127) if x == numba.float32 else (np.float64, np.int64, 52, 1023)
    )


@numba.extending.overload(exp, jit_options=INLINE_OPTIONS)
def _compile_exp(x: Any) -> Callable[..., Any]:
    """2^k e^r, where x = k ln 2 + r and r is small enough for Taylor's series."""
    real, integer, bits, bias = _get_format(x)
    series = tuple(real(1 / math.factorial(k)) for k in range(bits // 5 + 2, -1, -1))
    high = round(LN2 * 2 ** (bits - 12)) / 2 ** (bits - 12)  # k times this is exact
    lowest, zero, inverse, high, low = map(
        real, ((2 - bias) * LN2, 0, 1 / LN2, high, LN2 - high + LN2_ERROR)
    )
    rounder = real(1.5 * 2**bits + bias)  # adding it leaves k + bias in the lowest bits

    def compute_exp(x: Any) -> Any:
        shifted = max(x, lowest) * inverse + rounder
        k, total = shifted - rounder, zero
        r = max(x, lowest) - k * high - k * low
        for coefficient in series:
            total = total * r + coefficient
        power = integer(real(shifted).view(integer) << bits).view(real)
        return total * power if x > lowest else zero

    return compute_exp


@numba.extending.overload(log, jit_options=INLINE_OPTIONS)
def _compile_log(x: Any) -> Callable[..., Any]:
    """k ln 2 + 2 atanh((m - 1) / (m + 1)), where x = 2^k m and m is near 1."""
    real, integer, bits, _ = _get_format(x)
    series = tuple(real(2 / k) for k in range(2 * (bits // 6) + 1, 0, -2))
    root_half, (zero, one, ln2) = real(math.sqrt(0.5)).view(integer), map(real, (0, 1, LN2))

    def compute_log(x: Any) -> Any:
        pattern = real(x).view(integer)
        k = integer(pattern - root_half) >> bits
        m = integer(pattern - (k << bits)).view(real)
        z, total = (m - one) / (m + one), zero
        for coefficient in series:
            total = total * (z * z) + coefficient
        return real(np.int32(k)) * ln2 + z * total

    return compute_log
