"""Numbers as a journal prints them. Each function gives a table cell, which in an f-string is its text."""

import math
from collections.abc import Callable
from typing import Any

from surveyml.render.blocks import Number

DASH = "—"
MINUS = "−"
_ABSENT = Number(None, DASH)
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")

Style = Callable[[Any], Number]


def finite(value: Any) -> float | None:
    """A value as a float; None where it is missing or infinite."""
    number = _float(value)
    return number if math.isfinite(number) else None


def fixed(value: Any, decimals: int = 2, *, signed: bool = False) -> Number:
    """1,234.50, or with `signed` +0.25. A value that rounds to zero has no sign."""
    if abs(_float(value)) >= 1e15 and finite(value):
        return significant(value, signed=signed)
    return _cell(value, lambda size: f"{size:,.{decimals}f}", signed)


def bounded(value: Any, decimals: int = 3, *, signed: bool = False) -> Number:
    """A statistic that cannot pass 1, such as R² or a correlation, without its leading zero: .125."""
    return _cell(value, lambda size: fixed(size, decimals).text.removeprefix("0") or "0", signed)


def significant(value: Any, digits: int = 3, *, signed: bool = False) -> Number:
    """A number of any size, such as a coefficient: 12,346, 1.23, 0.00123 or 1.23×10⁻⁷."""

    def write(size: float) -> str:
        mantissa, _, exponent = f"{size:.{digits - 1}e}".partition("e")
        if not -4 <= (power := int(exponent)) < 9:
            return f"{mantissa}×10{str(power).translate(_RAISED)}"
        return f"{size:,.{max(digits - 1 - power, 0)}f}" if size else "0"

    return _cell(value, write, signed)


def percent(share: Any, decimals: int = 0) -> Number:
    """A share as 12%. Only none and all are shown as 0% and 100%."""
    step = 10.0**-decimals
    if 0 < 100 * _float(share) <= step / 2:
        return Number(float(share), f"< {step:.{decimals}f}%")
    if 100 - step / 2 <= 100 * _float(share) < 100:
        return Number(float(share), f"> {100 - step:.{decimals}f}%")
    return _cell(share, lambda size: f"{size:,.{decimals}%}", signed=False)


def count(value: Any) -> Number:
    return fixed(value, 0)


def p_value(p: Any) -> Number:
    """APA style: .034, < .001 or > .999."""
    if _float(p) < 0.001:
        return Number(float(p), "< .001")
    return Number(float(p), "> .999") if _float(p) > 0.999 else bounded(p)


def p_phrase(p: Any) -> str:
    """For a sentence: "p = .034" or "p < .001"."""
    text = p_value(p).text
    return f"p {text}" if text[0] in "<>" else f"p = {text}"


def interval(low: Any, high: Any, style: Style = significant) -> Number:
    """[0.12, 0.45], with both ends in `style`, such as `bounded` or `lambda value: fixed(value, 1)`."""
    if math.isnan(_float(low)) and math.isnan(_float(high)):
        return _ABSENT
    lower, upper = style(low), style(high)
    return Number(None, f"[{lower}, {upper}]", (("lower", lower), ("upper", upper)))


def degrees_of_freedom(df: Any, residual: Any = None, decimals: int = 0) -> Number:
    """Those of a chi-squared test, or the two of an F test: 2, 1295. Only a fraction gets `decimals`."""
    first, second = (
        _cell(each, lambda size: f"{size:.{decimals if size % 1 else 0}f}", signed=False)
        for each in (df, residual)
    )
    if residual is None:
        return first
    return Number(None, f"{first}, {second}", (("numerator", first), ("denominator", second)))


def gain_cells(gain: Any, low: Any, high: Any) -> list[Number]:
    """A change in R² and its interval."""
    return [bounded(gain, signed=True), interval(low, high, bounded)]


def _float(value: Any) -> float:
    try:
        return float(value)
    except TypeError:  # None and pandas' NA
        return math.nan


def _cell(value: Any, write: Callable[[float], str], signed: bool) -> Number:
    if math.isnan(number := _float(value)):
        return _ABSENT
    text = write(abs(number)) if math.isfinite(number) else "∞"
    sign = "" if not text.strip("0.%") else MINUS if number < 0 else "+" if signed else ""
    return Number(finite(number), sign + text)
