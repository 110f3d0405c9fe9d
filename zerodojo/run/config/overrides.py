"""Reads overrides as users type them, and writes values as overrides."""

import difflib
import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from zerodojo.base.checks import check_argument
from zerodojo.base.errors import InputError, shown
from zerodojo.base.plugins import names_code
from zerodojo.run.config.presets import GROUPS, is_preset, preset_names
from zerodojo.run.config.schema import OWN_CODE, Config

_PLAIN_TEXT_KEYS = (
    *("run.dir", "run.from_model", "run.from_replay", "replay.url", "reward.function"),
    *("game.source", "wandb.name", "run.from_records"),
)
_MAY_NAME_A_FILE = (*OWN_CODE, *(f"{one}.source" for one in OWN_CODE), "curriculum.baseline")
_PARAMS = tuple(f"{section}.params." for section in ("game", *OWN_CODE))
_LISTS_OF_PATHS = ("run.callbacks", "evaluation.opponents")
_WITHOUT_A_FILE = ("net=afterstates", "net=tiles", "search=best_first")
"""They suit few games, so a sweep over a group's files must not meet them."""


def parse_overrides(texts: Sequence[str]) -> dict[str, Any]:
    """The last value of each key or group, all of which the schema must have."""
    sections, values = asdict(Config()), {}
    keys = flatten(sections)
    for override in map(parse_override, texts):
        key, value = override.key_or_group, override.value()
        if override.is_delete():
            raise InputError(f"{key} cannot be deleted; give it a value")
        if override.is_sweep_override():
            raise InputError(f"{key} has several values; add -m to train to sweep over them")
        if key in GROUPS:
            _check_preset(key, value := str(value))
        elif isinstance(sections.get(key), dict):
            raise InputError(
                f"{key} is a section; set one of its keys, as in {key}.{next(iter(sections[key]))}"
            )
        elif key == "experiment":
            raise InputError(
                "experiment/ is not here or in conf/; name its place with --config-dir"
            )
        elif key not in keys and not key.startswith(_PARAMS):
            close = difflib.get_close_matches(key, [*keys, *GROUPS], n=1)
            raise InputError(
                f"unknown key {shown(key)}" + (f"; did you mean {close[0]}?" if close else "")
            )
        values[key] = value
    return values


def _check_preset(group: str, name: str) -> None:
    if not is_preset(group, name):
        choices = preset_names(group)
        choices += ["or a FILE.py or folder of your own"] * (group in ("game", *OWN_CODE))
        raise InputError(f"unknown {group} {shown(name)}; choose from {', '.join(choices)}")


def parse_override(text: str) -> Override:
    check_argument(text)
    # Any other message would quote the text, password and all.
    if re.search(r"(rediss?|unix)://", text) and not text.lstrip("+").startswith("replay.url="):
        raise InputError("a Redis URL is given as replay.url=URL")
    if text.replace("'", "") in _WITHOUT_A_FILE:
        text = text.replace("=", ".kind=")
    try:
        return OverridesParser.create().parse_overrides([_quote_plain_text(text)])[0]
    except HydraException:
        raise InputError(f"{shown(text)} is not an override of the form key=value") from None


def _quote_plain_text(text: str) -> str:
    """Paths, URLs and OpenSpiel's parameters hold characters that Hydra's grammar reads."""
    key, _, value = text.partition("=")
    if key in _LISTS_OF_PATHS and (plain := re.fullmatch(r"\[([^][\"']*)]|([^][\"',]*)", value)):
        names = [name.strip() for name in (plain[1] or plain[2] or "").split(",")]
        return as_override(key, [name for name in names if name])
    path = re.sub(r"\( *\w+ *=.*\)\Z", "", value)
    is_sweep = "," in path and not os.path.exists(os.path.expanduser(re.sub(r":\w+\Z", "", path)))
    is_one_file = names_code(path) and not is_sweep
    has_parameters = re.fullmatch(r"(?!choice|glob|sort|shuffle)[\w:]+\(.*\)", value)
    is_game = key in ("game", "game.name") and (is_one_file or has_parameters)
    is_text = key.lstrip("+") in _PLAIN_TEXT_KEYS and not value.startswith("choice(")
    is_plain = is_text or is_game or (key in _MAY_NAME_A_FILE and is_one_file)
    if not is_plain or value == "null" or value.startswith(("'", '"')):
        return text
    return as_override(key, value)


def as_override(key: str, value: Any) -> str:
    """The text that `parse_override` reads back as this plain value."""
    return f"{key}={_written(value)}"


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, dict):
        pairs = (f"{checked_key(key)}:{_written(one)}" for key, one in value.items())
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, str):
        escaped = re.sub(r"(\\*)('|$)", lambda found: found[1] * 2 + "\\'" * len(found[2]), value)
        return f"'{escaped}'"
    return "null" if value is None else str(value)


def checked_key(key: object) -> str:
    """Hydra's grammar cannot quote a key."""
    if not re.fullmatch(r"[\w.-]+", str(key)):
        raise InputError(f"{shown(str(key))} cannot be a key")
    return str(key)


def as_data(value: Any) -> Any:
    """Escaped, so that OmegaConf gives it back as it is, and resolves nothing in it."""
    if isinstance(value, list):
        return [*map(as_data, value)]
    if isinstance(value, dict):
        return {key: as_data(one) for key, one in value.items()}
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def flatten(data: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(data, dict):
        return {prefix[:-1]: data}
    return {
        key: leaf
        for name, value in data.items()
        for key, leaf in flatten(value, f"{prefix}{name}.").items()
    }
