"""A decimal number as one symbol of a genome: a negative 32-bit integer.

The number is a whole *mantissa* times a power of ten. A float holds both exactly, so their product
is the very number that a rule prints.
"""

import math

import numpy as np

from mlcore.kernels.compiling import kernel

# 10²² is the highest power of ten that a float holds exactly.
_MOST_POWER = 22
_POWERS = np.array([float(10**power) for power in range(_MOST_POWER + 1)])
# With longer mantissas, the symbols would not fit 32 bits. One digit is kept spare for rounding up.
_MANTISSA_DIGITS = 7
_MANTISSA_LIMIT = 10**_MANTISSA_DIGITS
_N_MANTISSAS = 2 * _MANTISSA_LIMIT

N_NUMBERS = (2 * _MOST_POWER + 1) * _N_MANTISSAS


@kernel
def number_symbol(value: float, digits: int) -> int:
    """Return the symbol of a number, to so many significant digits. Infinity and NaN give 0."""
    mantissa = power = 0
    if value != 0 and np.isfinite(value):
        leading_power = math.floor(math.log10(abs(value)))
        power = leading_power + 1 - min(digits, _MANTISSA_DIGITS - 1)
        power = min(max(power, -_MOST_POWER), _MOST_POWER)
        scaled = value / _POWERS[power] if power >= 0 else value * _POWERS[-power]
        mantissa = round(min(max(scaled, 1.0 - _MANTISSA_LIMIT), _MANTISSA_LIMIT - 1.0))
    code = (power + _MOST_POWER) * _N_MANTISSAS + mantissa + _MANTISSA_LIMIT
    return -1 - code


@kernel
def number_of(symbol: int) -> float:
    code = -1 - symbol
    power = code // _N_MANTISSAS - _MOST_POWER
    mantissa = code % _N_MANTISSAS - _MANTISSA_LIMIT
    return mantissa * _POWERS[power] if power >= 0 else mantissa / _POWERS[-power]
