"""Runs the real command, as the benchmarks measure what users get."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

DATA = Path(__file__).parent.parent.parent / "shared" / "data"


def zerodojo(*arguments: object, typed: str = "", quiet: bool = False) -> list[dict[str, Any]]:
    command = [sys.executable, "-m", "zerodojo", *map(str, arguments), "--json"]
    errors = subprocess.DEVNULL if quiet else None
    out = subprocess.check_output(command, text=True, input=typed, stderr=errors)
    return [json.loads(line) for line in out.splitlines()]


def require_data(folder: Path) -> None:
    if not folder.is_dir():
        sys.exit(f"skipped: the test data is not in {folder}")
