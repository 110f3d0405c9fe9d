"""Reads overrides as users type them: their keys, their presets, and the game that they name."""

import difflib
import os
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException

from zerodojo import conf
from zerodojo.base.checks import check_argument
from zerodojo.base.errors import InputError, shown
from zerodojo.base.plugins import is_plugin, names_code, registered_names
from zerodojo.games.exact_cover.puzzle import ExactCoverPuzzle
from zerodojo.games.game import Game
from zerodojo.games.points import typical_points
from zerodojo.games.powers import Chance
from zerodojo.games.registry import OPENSPIEL, game_names, is_own, make_game
from zerodojo.run.config.schema import Config

CONF = Path(conf.__file__).parent
GROUPS = ("game", "net", "search", "mode", "algo", "reward", "curriculum", "replay", "cluster")
_CONV_KEYS = (
    "net.planes",
    "net.max_pooling",
    "net.dense_activation",
    "learner.half_width_steps",
    "net.attention_heads",
)
_PLAIN_TEXT_KEYS = (
    *("run.dir", "run.from_model", "run.from_replay", "replay.url", "reward.function"),
    *("game.source", "wandb.name"),
)
_MAY_NAME_A_FILE = ("net", "net.source", "curriculum.baseline")
_LISTS_OF_PATHS = ("run.callbacks", "evaluation.opponents")


def parse_overrides(overrides: Sequence[str]) -> list[Override]:
    """Parse, and refuse what the schema lacks: Hydra itself lets `+typo=1` through."""
    sections = asdict(Config())
    keys = flatten(sections)
    with_params = [
        name for name, one in sections.items() if isinstance(one, dict) and "params" in one
    ]
    parsed = []
    for text in overrides:
        override = parse_override(text)
        key = override.key_or_group
        if override.is_delete():
            raise InputError(f"{key} cannot be deleted; give it a value")
        if key in GROUPS:
            if not override.is_sweep_override():
                _check_preset(key, str(override.value()))
        elif key.startswith(tuple(f"{name}.params." for name in with_params)):
            # Hydra adds a key that no file has only when told to.
            override.input_line = f"++{(override.input_line or '').lstrip('+')}"
        elif isinstance(sections.get(key), dict):
            raise InputError(
                f"{key} is a section; set one of its keys, as in {key}.{next(iter(sections[key]))}"
            )
        elif key == "experiment":
            raise InputError(
                "experiment/ is not here or in conf/; name its place with --config-dir"
            )
        elif key not in keys:
            close = difflib.get_close_matches(key, [*keys, *GROUPS], n=1)
            raise InputError(
                f"unknown key {shown(key)}" + (f"; did you mean {close[0]}?" if close else "")
            )
        parsed.append(override)
    return parsed


def parse_override(text: str) -> Override:
    check_argument(text)
    # Any other message would quote the text, password and all.
    if re.search(r"(rediss?|unix)://", text) and not text.lstrip("+").startswith("replay.url="):
        raise InputError("a Redis URL is given as replay.url=URL")
    try:
        return OverridesParser.create().parse_overrides([_quote_plain_text(text)])[0]
    except HydraException:
        raise InputError(f"{shown(text)} is not an override of the form key=value") from None


def as_override(key: str, value: Any) -> str:
    """The text that `parse_override` reads back as this plain value."""
    return f"{key}={_written(value)}"


def as_data(value: Any) -> Any:
    """Escaped, so that OmegaConf gives it back as it is, and resolves nothing in it."""
    if isinstance(value, list):
        return [*map(as_data, value)]
    if isinstance(value, dict):
        return {key: as_data(one) for key, one in value.items()}
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value


def as_data_override(key: str, value: Any) -> str:
    """For a key and a value that come from a stored file."""
    return f"{_checked_key(key)}={_written(as_data(value))}"


def _checked_key(key: object) -> object:
    """Hydra's grammar cannot quote a key."""
    if not re.fullmatch(r"[\w.-]+", str(key)):
        raise InputError(f"{shown(str(key))} cannot be a key")
    return key


def _written(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_written, value))}]"
    if isinstance(value, dict):
        pairs = (f"{_checked_key(key)}:{_written(one)}" for key, one in value.items())
        return f"{{{','.join(pairs)}}}"
    return _quoted(value) if isinstance(value, str) else "null" if value is None else str(value)


def is_own_network(name: str) -> bool:
    return name not in group_files("net") and is_plugin("network", name)


def is_preset(group: str, name: str) -> bool:
    """A user's own game or network counts as one."""
    is_users = (group == "game" and is_own(name)) or (group == "net" and is_own_network(name))
    return is_users or name in group_files(group)


def _check_preset(group: str, name: str) -> None:
    if not is_preset(group, name):
        choices = list(group_files(group))
        choices += ["or a FILE.py or folder of your own"] * (group in ("game", "net"))
        raise InputError(f"unknown {group} {shown(name)}; choose from {', '.join(choices)}")


def _quote_plain_text(text: str) -> str:
    """Paths, URLs and OpenSpiel's parameters hold characters that Hydra's grammar reads."""
    key, _, value = text.partition("=")
    if key in _LISTS_OF_PATHS and (plain := re.fullmatch(r"\[([^][\"']*)]|([^][\"',]*)", value)):
        names = [name.strip() for name in (plain[1] or plain[2] or "").split(",")]
        return f"{key}=[{','.join(_quoted(name) for name in names if name)}]"
    path = re.sub(r"\( *\w+ *=.*\)\Z", "", value)
    is_sweep = "," in path and not os.path.exists(os.path.expanduser(re.sub(r":\w+\Z", "", path)))
    is_one_file = names_code(path) and not is_sweep
    has_parameters = re.fullmatch(r"(?!choice|glob|sort|shuffle)[\w:]+\(.*\)", value)
    is_game = key in ("game", "game.name") and (is_one_file or has_parameters)
    is_text = key.lstrip("+") in _PLAIN_TEXT_KEYS and not value.startswith("choice(")
    is_plain = is_text or is_game or (key in _MAY_NAME_A_FILE and is_one_file)
    if not is_plain or value == "null" or value.startswith(("'", '"')):
        return text
    return f"{key}={_quoted(value)}"


def _quoted(value: str) -> str:
    escaped = re.sub(r"(\\*)('|$)", lambda found: found[1] * 2 + "\\'" * len(found[2]), value)
    return f"'{escaped}'"


def group_files(group: str) -> dict[str, Path]:
    return {file.stem: file for file in sorted((CONF / group).glob("*.yaml"))}


def flatten(data: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(data, dict):
        return {prefix[:-1]: data}
    return {
        key: leaf
        for name, value in data.items()
        for key, leaf in flatten(value, f"{prefix}{name}.").items()
    }


def net_lines(overrides: Sequence[Override]) -> list[str]:
    """For the last `net`. A user's own network has no file under `conf`, and takes a common one."""
    names = [str(override.value()) for override in overrides if override.key_or_group == "net"]
    if names and is_own_network(names[-1]):
        return ["net=own/network", as_data_override("net.source", names[-1])]
    return [f"net={name}" for name in names[-1:]]


def names_a_network(overrides: Sequence[Override]) -> bool:
    given = {override.key_or_group: override.value() for override in overrides}
    return "net" in given or "net.kind" in given or given.get("inference.backend") == "numba"


def tuned_for_network(game_lines: list[str], overrides: Sequence[Override]) -> list[str]:
    """A game's preset is tuned for its default network. Overrides that ask for another one, or that
    name what only an earlier default has, get the game's preset under `conv/`.
    """
    given = {override.key_or_group: str(override.value()) for override in overrides}
    if kind := given.get("net.kind") or given.get("net"):
        is_other = kind != "sparse"
    else:
        is_other = given.get("inference.backend", "").startswith("onnx")
        is_other |= not given.keys().isdisjoint(_CONV_KEYS)
    preset = f"conv/{game_lines[0].removeprefix('game=')}"
    if is_other and (CONF / "game" / f"{preset}.yaml").exists():
        return [f"game={preset}", *game_lines[1:]]
    return game_lines


def game_overrides(chosen: str, params: dict[str, Any]) -> list[str]:
    """A user's own game has no file under `conf`, and takes that of its kind."""
    if chosen in group_files("game"):
        return [f"game={chosen}"]
    if chosen.startswith(f"{OPENSPIEL}:"):
        preset = f"own/{OPENSPIEL}_dice" if isinstance(make_game(chosen), Chance) else OPENSPIEL
        return [f"game={preset}", as_data_override("game.name", chosen.partition(":")[2])]
    game = make_game(chosen, params=params)
    source = "null" if chosen in registered_names("game") else _quoted(as_data(chosen))
    return [f"game={preset_of(game)}", f"game.name='{game.name}'", f"game.source={source}"]


def preset_of(game: Game) -> str:
    if game.name in game_names():
        return game.name
    if isinstance(game, ExactCoverPuzzle):
        return "own/puzzle"
    return "own/points" if game.players == 1 and typical_points(game) else "own/game"
