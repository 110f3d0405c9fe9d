"""Checks for the settings of every part."""

import math
from collections.abc import Collection
from importlib.util import find_spec

from zerodojo.base.errors import InputError, shown


def check_range(key: str, value: float | None, low: float, high: float = math.inf) -> None:
    """Refuse a number outside low..high. None stands for "not set" and passes."""
    if value is not None and not (low <= value <= high and math.isfinite(value)):
        allowed = f"at least {low:g}" if high == math.inf else f"between {low:g} and {high:,.10g}"
        raise InputError(f"{key} must be {allowed}, not {value}")


def check_choice(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{key} must be one of {', '.join(choices)}, not {shown(value)}")


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Refuse a feature whose optional libraries are not installed."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InputError(f"{feature} needs {missing[0]}: pip install 'zerodojo[{extra}]'")
