"""Forms of argument that Hydra and `wandb agent` use, and that Typer does not read by itself."""

import ast
import os
import re
from collections.abc import Iterator
from typing import Any

from typer.core import TyperCommand


class TrainCommand(TyperCommand):
    """`--key=value` is an override, and `--info` needs no topic."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        known = {name for parameter in self.params for name in parameter.opts}
        read, swept = list[str](), list[str]()
        for argument, following in zip(args, [*args[1:], "-"], strict=False):
            found = re.fullmatch(r"--(\+?\w[\w.]*)=(.*)", argument, re.DOTALL)
            if found and f"--{found[1]}" not in known:
                swept += (overrides := list(_overrides(found[1], found[2])))
                read += overrides
            else:
                lacks_topic = argument in ("--info", "-i") and not re.fullmatch(_TOPIC, following)
                read += [argument, *["all"] * lacks_topic]
        if swept and os.environ.get("WANDB_SWEEP_ID"):
            os.environ.setdefault("WANDB_NAME", " ".join(map(_shortened, swept)))
        return super().parse_args(ctx, read)


_TOPIC = r"[a-z][a-z-]*"


def _overrides(key: str, value: str) -> Iterator[str]:
    """The agent writes values as Python does, and nested parameters as a dict."""
    try:
        nested = ast.literal_eval(value) if value.startswith("{'") else None
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        nested = None
    if isinstance(nested, dict):
        for name, inner in nested.items():
            yield from _overrides(f"{key}.{name}", str(inner))
    else:
        yield f"{key}={'null' if value == 'None' else value}"


def _shortened(override: str) -> str:
    return re.sub(r"(?<==)\d+\.\d{5,}(e-?\d+)?$", lambda found: f"{float(found[0]):.3g}", override)
