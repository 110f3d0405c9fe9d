"""Bounds that settings declare and pydantic enforces, and the same checks for single values.

pydantic is slow to import, so it loads only once a section of settings is checked.
"""

import math
import re
from collections.abc import Collection
from dataclasses import asdict, dataclass
from functools import cache
from importlib.util import find_spec
from itertools import accumulate
from typing import Annotated, Any, Literal

from zerodojo.base.errors import InputError, shown

_LONGEST_ARGUMENT, _DEEPEST, _MOST_DIGITS = 200_000, 20, 300
_HUGE_NUMBER = re.compile(rf"(?<![\w.])[0-9]{{{_MOST_DIGITS + 1}}}")


@dataclass(frozen=True)
class Range:
    """As in `Annotated[int, Range(1, 64)]`: both ends are allowed, and infinity only as `high`."""

    low: float
    high: float | None = None

    def __str__(self) -> str:
        if self.high in (None, math.inf):
            return f"at least {self.low:g}"
        return f"between {self.low:g} and {self.high:,.10g}"

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic import Field  # noqa: PLC0415

        bounds = Field(ge=self.low, le=self.high, allow_inf_nan=self.high == math.inf, strict=True)
        return _worded(handler.generate_schema(Annotated[source, bounds]), str(self))


class OneOf:
    """As in `Annotated[str, OneOf("cpu", "cuda")]`. Hydra does not accept a `Literal`."""

    def __init__(self, *choices: str) -> None:
        self.choices = choices

    def __get_pydantic_core_schema__(self, _source: Any, handler: Any) -> Any:
        schema = handler.generate_schema(Literal[self.choices])
        return _worded(schema, f"one of {', '.join(self.choices)}")


Share = Annotated[float, Range(0, 1)]
NonNegative = Annotated[float, Range(0)]


def check_declared(settings: Any, *section: str) -> None:
    """Refuse a dataclass, or one within it, that has a field outside its type or its bounds."""
    from pydantic import ValidationError  # noqa: PLC0415

    kind: Any = type(settings)
    try:
        _adapter(kind).validate_python(asdict(settings))
    except ValidationError as error:
        fault = error.errors()[0]
        key, value = ".".join([*section, *map(str, fault["loc"])]), fault["input"]
        demand = fault["msg"].replace("Input should", "must")
        given = shown(value) if isinstance(value, str) else value
        raise InputError(f"{key} {demand}, not {given}") from None


@cache
def _adapter(kind: type) -> Any:
    from pydantic import TypeAdapter  # noqa: PLC0415

    return TypeAdapter(kind)


def _worded(schema: Any, demand: str) -> Any:
    from pydantic_core.core_schema import custom_error_schema  # noqa: PLC0415

    return custom_error_schema(schema, "bounds", custom_error_message=f"must be {demand}")


def check_range(key: str, value: float | None, low: float, high: float = math.inf) -> None:
    """Refuse a number outside low..high. None stands for "not set" and passes."""
    if isinstance(value, int) and abs(value) >= 10**_MOST_DIGITS:
        raise InputError(f"{key} has more than {_MOST_DIGITS} digits")
    if value is not None and not (low <= value <= high and math.isfinite(value)):
        raise InputError(f"{key} must be {Range(low, high)}, not {value}")


def check_argument(text: str) -> None:
    """Refuse a command's argument or an override that would overwhelm a parser."""
    depths = accumulate((mark in "([{") - (mark in ")]}") for mark in text[:_LONGEST_ARGUMENT])
    faults = {
        f"is longer than {_LONGEST_ARGUMENT:,} characters": len(text) > _LONGEST_ARGUMENT,
        f"nests more than {_DEEPEST} brackets": max(depths, default=0) > _DEEPEST,
        f"has a number of more than {_MOST_DIGITS} digits": _HUGE_NUMBER.search(text),
    }
    for fault in (fault for fault, holds in faults.items() if holds):
        # Only the key, as a value may hold a password.
        raise InputError(f"{shown(text.partition('=')[0])} {fault}")


def check_choice(key: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise InputError(f"{key} must be one of {', '.join(choices)}, not {shown(value)}")


def require_extra(extra: str, feature: str, *modules: str) -> None:
    """Refuse a feature whose optional libraries are not installed."""
    if missing := [name for name in modules if find_spec(name) is None]:
        raise InputError(f"{feature} needs {missing[0]}: pip install 'zerodojo[{extra}]'")
