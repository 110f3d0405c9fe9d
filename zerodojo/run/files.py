"""Reads a run's files, which may be damaged, and writes them so that a crash leaves no part."""

import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from zerodojo.base import migrations
from zerodojo.base.errors import InputError, NewerFormat

_MOST_CONFIG_MB, _DEEPEST_CONFIG = 1, 20
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


def read_json(path: Path, version: int) -> dict[str, Any]:
    """An object whose `format` is at most `version`. Empty if there is no such file."""
    try:
        data = json.loads(path.read_bytes())
        found = int(data["format"])
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        raise InputError(f"{path} is damaged") from None
    if found > version:
        raise NewerFormat(f"{path}: format {found} needs a newer zerodojo")
    return dict(data)


def read_config(path: Path) -> dict[str, Any]:
    """A run's `config.yaml` as plain data. zerodojo writes no alias, and a few can fill the RAM."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        if path.is_file() and path.stat().st_size <= _MOST_CONFIG_MB * 2**20:
            text, depth = path.read_text(encoding="utf-8-sig"), 0
            for event in yaml.parse(text, _LOADER):
                depth += isinstance(event, yaml.CollectionStartEvent)
                depth -= isinstance(event, yaml.CollectionEndEvent)
                if depth > _DEEPEST_CONFIG or isinstance(event, yaml.AliasEvent):
                    raise ValueError
            if isinstance(data := yaml.load(text, _LOADER), dict):
                return migrations.config(data)
    raise InputError(f"{path} is missing or damaged")


def write_atomically(path: Path, data: bytes, mode: int = 0o666) -> None:
    partial = path.with_name(f".{path.name}.partial")
    try:
        # In a folder that someone sent, it may be a link to another file.
        partial.unlink(missing_ok=True)
        with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise OSError(error.errno, error.strerror, str(path)) from None
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def write_json(path: Path, data: Any) -> None:
    write_atomically(path, json.dumps(data, indent=2).encode() + b"\n")


def write_expendable(path: Path, data: Any) -> None:
    """JSON that nothing depends on: it is not synced, and a failure to write it is ignored."""
    # The run and the web app may write at the same time.
    partial = path.with_name(f".{secrets.token_hex(4)}.partial")
    with suppress(OSError):
        try:
            partial.write_text(json.dumps(data))
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
