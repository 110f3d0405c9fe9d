"""The envelope of everything stored: safetensors arrays, with a kind, a version and JSON facts."""

import json
import zlib
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from zerodojo.base.errors import InputError, NewerFormat

_KEY, _HEADER_SUM = "zerodojo", "header_crc32"
_DAMAGE = ValueError, KeyError, TypeError, RecursionError


def pack(kind: str, version: int, arrays: dict[str, NDArray[Any]], facts: dict[str, Any]) -> bytes:
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    header = {"kind": kind, "version": version, "crc32": _checksum(arrays), "facts": facts}
    header[_HEADER_SUM] = _header_checksum(header, arrays)
    return safetensors.numpy.save(arrays, {_KEY: json.dumps(header)})


def unpack(kind: str, version: int, data: bytes) -> tuple[dict[str, NDArray[Any]], dict[str, Any]]:
    """The arrays and facts in `data`, which must be of this kind and no newer than `version`."""
    try:
        header = _header(data)
        found_kind, found_version = header["kind"], int(header["version"])
    except _DAMAGE:
        raise InputError(f"not a zerodojo {kind}") from None
    if found_kind != kind:
        raise InputError(f"not a zerodojo {kind}, but a {found_kind}")
    if found_version > version:
        raise NewerFormat(f"{kind} format {found_version} needs a newer zerodojo")
    try:
        arrays = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError):
        raise InputError(f"the {kind} is cut short or damaged") from None
    # The first releases wrote no checksum of the header.
    stated = header.pop(_HEADER_SUM, None)
    is_whole = "facts" in header and stated in (None, _header_checksum(header, arrays))
    if not is_whole or _checksum(arrays) != header.get("crc32"):
        raise InputError(f"the {kind} is damaged: its checksum is wrong")
    return arrays, header["facts"]


def kind_of(data: bytes) -> str | None:
    try:
        return _header(data)["kind"]
    except _DAMAGE:
        return None


def _header(data: bytes) -> Any:
    length = int.from_bytes(data[:8], "little")
    return json.loads(json.loads(data[8 : 8 + length])["__metadata__"][_KEY])


def _checksum(arrays: dict[str, NDArray[Any]]) -> int:
    checksum = 0
    for name in sorted(arrays):
        checksum = zlib.crc32(arrays[name].data, checksum)
    return checksum


def _header_checksum(header: dict[str, Any], arrays: dict[str, NDArray[Any]]) -> int:
    layout = sorted((name, array.dtype.str, array.shape) for name, array in arrays.items())
    return zlib.crc32(json.dumps([header, layout]).encode())
