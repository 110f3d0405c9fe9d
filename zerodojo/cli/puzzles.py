"""Shows what `solve` and `qubo` give, and reads a sampler's options."""

import json
from collections.abc import Sequence
from typing import Any

from zerodojo.api.solutions import Solution
from zerodojo.base.errors import InputError, shown
from zerodojo.cli.output import emit


def show_solution(found: Solution, with_steps: bool, as_json: bool) -> None:
    record = {key: getattr(found, key) for key in ("puzzle", "status", "solution", "evaluations")}
    record |= {
        key: vars(found)[key] for key in ("reason", "unique") if vars(found)[key] is not None
    }
    if with_steps:
        keys = "move", "tier", "reason", "value"
        record["steps"] = [{key: getattr(step, key) for key in keys} for step in found.steps]
    lines = [" ".join(filter(None, (found.puzzle, found.status, found.solution, found.reason)))]
    for number, step in enumerate(found.steps, 1):
        lines.append(f"{number:>5}  {step.move:<9}{step.tier:<9}{step.reason}")
    emit(record | found.details, "\n".join(lines), as_json)


def key_values(texts: Sequence[str]) -> dict[str, Any]:
    """Each `key=value`, where a value is JSON or else plain text."""
    options = {}
    for text in texts:
        key, is_pair, value = text.partition("=")
        if not is_pair:
            raise InputError(f"--sampler-option takes key=value, not {shown(text)}")
        try:
            options[key] = json.loads(value)
        except ValueError:
            options[key] = value
    return options
