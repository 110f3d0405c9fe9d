"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from zerodojo.base.consent import giving
from zerodojo.base.errors import InputError

_MODEL = "A model file, a run folder, or untrained. By default, the shipped model."
_PLAYER = (
    "A model, shipped, random, rollouts, one of the game's own baselines, or FILE.py."
    " P@N is P with N simulations."
)
RIVAL = f"{_PLAYER} Or an engine: pbrain-* or engine:COMMAND for Gomocup, or gtp:COMMAND."
GameName = Annotated[str, typer.Argument(metavar="GAME", help="A name, FILE.py or openspiel:NAME.")]
File = Annotated[str, typer.Argument(help="A file of positions; - is standard input.")]
Overrides = Annotated[list[str] | None, typer.Argument(help="Hydra overrides: key=value.")]
RunDir = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
ModelName = Annotated[str | None, typer.Option("--model", help=_MODEL)]
PlayerName = Annotated[str | None, typer.Option("--player", help=_PLAYER)]
_SIMULATIONS = typer.Option(min=0, max=100_000, help="A move; 0 is the network alone.")
Simulations = Annotated[int, _SIMULATIONS]
SimulationsOrDefault = Annotated[int | None, _SIMULATIONS]
Seconds = Annotated[float | None, typer.Option(help="A move, searched on all cores.")]
SecondsOnOneCore = Annotated[float | None, typer.Option(help="A move, searched on one core.")]
OutPage = Annotated[Path | None, typer.Option(help="The .html page to write.")]
Threads = Annotated[int | None, typer.Option(min=1, max=256, help="For --seconds; by default all.")]
Rule = Annotated[
    str | None, typer.Option(help="Gomoku: freestyle or standard. Rummikub: points or win.")
]
OpeningRule = Annotated[
    str | None, typer.Option(help="Renju and Gomoku: swap2, taraguchi-10 or soosorv-8.")
]
Players = Annotated[int | None, typer.Option(help="How many, where the game allows a choice.")]
Save = Annotated[Path | None, typer.Option(help="Write the games, such as to a .sgf or a .psq.")]
Seed = Annotated[int, typer.Option(min=0)]
Size = Annotated[int | None, typer.Option(help="The side of the grid.")]
Level = Annotated[str, typer.Option(help="A number, or a name such as easy or expert.")]
Detach = Annotated[bool, typer.Option("--detach", "-d", help="Go on after the terminal closes.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def _consent(context: typer.Context, flag: typer.CallbackParam, is_given: bool) -> None:
    if is_given:
        context.with_resource(giving(flag.opts[0].removeprefix("--")))


_TRUST = "Allow the Python code in a run folder that you did not make."
_FORCE = "Replace a file that zerodojo did not write for the same purpose."
Trust = Annotated[bool, typer.Option("--trust", callback=_consent, help=_TRUST)]
Force = Annotated[bool, typer.Option("--force", callback=_consent, help=_FORCE)]


def one_of(player: str | None, model: str | None = None) -> str | Path:
    from zerodojo.games.registry import game_names

    if model is not None and player not in (None, "shipped", model):
        raise InputError("--player and --model name different players; give one")
    name = next((one for one in (model, player) if one is not None), "shipped")
    # To a script a game's name means its shipped model; here it is a run of that name.
    return Path(name) if name in game_names() else name
