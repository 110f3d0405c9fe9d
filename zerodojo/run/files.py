"""Writes files so that a crash leaves the old one or the new one, never a part."""

import json
import os
import secrets
from contextlib import suppress
from pathlib import Path
from typing import Any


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
