"""What the commands share: the table of their options, and how they print results."""

import inspect
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from zerodojo.base.arguments import giving
from zerodojo.base.errors import InputError

app = Typer(
    help="Self-play training for games and puzzles.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

GameName = Annotated[str, Argument(metavar="GAME", help="A name, FILE.py or openspiel:NAME.")]
File = Annotated[str, Argument(help="A file of positions; - is standard input.")]
PLAYER_HELP = (
    "A model, FILE.onnx, shipped, random, rollouts, one of the game's own baselines, or FILE.py."
    " P@N is P with N simulations."
)
# By name: the type, the default, and how Typer reads it. None leaves the default to the API.
_OPTIONS: dict[str, tuple[Any, Any, Any]] = {
    "player": (str, None, Option(help=PLAYER_HELP)),
    "model": (str, None, Option(help="A model file, a run, or untrained. By default, shipped.")),
    "simulations": (int, None, Option(min=0, max=100_000, help="A move; 0 is the network alone.")),
    "seconds": (float, None, Option(help="A move: on all cores, or on one in a round robin.")),
    "threads": (int, None, Option(min=1, max=256, help="For --seconds; by default all.")),
    "games": (int, 100, Option(help="For each pair of players, or puzzles for each level.")),
    "size": (int, None, Option(help="The side of the grid.")),
    "rule": (str, None, Option(help="Gomoku: freestyle or standard. Rummikub: points or win.")),
    "players": (int, None, Option(help="How many, where the game allows a choice.")),
    "komi": (float, None, Option(help="Go: White's extra points, by default 7.5.")),
    "handicap": (int, None, Option(help="Go: Black's stones at the start.")),
    "level": (str, None, Option(help="A number, or a name such as easy or expert.")),
    "openings": (list[str], None, Option(help="A file of positions.")),
    "opening_rule": (str, None, Option(help="Renju and Gomoku: swap2, taraguchi-10 or soosorv-8.")),
    "second": (bool, False, Option("--second", help="Let the opponent start.")),
    "sprt": (str, None, Option(metavar="ELO0,ELO1", help="Stop once a test accepts one of them.")),
    "save": (Path, None, Option(help="Write the games, such as to a .sgf, or a match's .jsonl.")),
    "out": (Path, None, Option(help="The .html page to write.")),
    "method": (str, "hybrid", Option(help="Or net, search, logic, exact, qubo or polynomial.")),
    "steps": (bool, False, Option("--steps", help="Give each move and its reason.")),
    "loops": (int, None, Option(help="net: the most of a looped network, a move.")),
    "time_limit": (float, 1.0, Option(help="qubo, polynomial: seconds a puzzle.")),
    "starts": (int, None, Option(min=1, help="qubo, polynomial: at most.")),
    "plot": (Path, None, Option(help="qubo, polynomial: energy by time.")),
    "sampler": (str, None, Option(help="qubo: a dimod module:Class.")),
    "form": (str, "power-sums", Option(help="polynomial: or product-sum.")),
    "count": (int, 1, Option(min=0)),
    "rating": (float, None, Option(help="With --level bred: the least.")),
    "run": (Path, None, Option(help="With --level bred: this run's hardest.")),
    "seed": (int, None, Option(min=0, help="By default 0, but a random one in play.")),
    "gpu": (bool, False, Option("--gpu", help="Also compile for CUDA. No GPU is needed.")),
    "json": (bool, False, Option("--json", help="Print JSON Lines.")),
    "trust": (bool, False, Option("--trust", help="Allow the code in a run of someone else's.")),
    "force": (bool, False, Option("--force", help="Let an output replace any file.")),
}
_MOST_FAULTS_SHOWN = 10
_as_json = ContextVar("as_json", default=False)
Command = Callable[..., None]


def command(options: str = "", guarded: bool = False, **settings: Any) -> Callable[[Command], Any]:
    """Adds a command, with its function's own parameters and the `options` of the table.

    The function gets the latter as keywords for the API, except --json, --trust and --force,
    which take effect here. If `guarded`, a hang in a user's game ends the command.
    """

    def add(function: Command) -> Any:
        @wraps(function)
        def run(**given: Any) -> None:
            _as_json.set(given.pop("json", False))
            consents = [name for name in ("trust", "force") if given.pop(name, False)]
            if "model" in given:
                key = "player" if "player" in given else "model"
                given[key] = player_named(given.pop("player", None), given.pop("model"))
            given = {name: value for name, value in given.items() if value is not None}
            guard = _hang_guard(given.get("game")) if guarded else nullcontext()
            with giving(*consents), _naming_the_interrupted_line(), guard:
                function(**given)

        parameters = inspect.signature(function).parameters.values()
        own = [one for one in parameters if one.kind != one.VAR_KEYWORD]
        signature = inspect.Signature([*own, *map(_parameter, options.split())])
        run.__signature__ = signature  # type: ignore[attr-defined]
        return app.command(**settings)(run)

    return add


def _parameter(name: str) -> inspect.Parameter:
    kind, default, option = _OPTIONS[name]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


def _hang_guard(game: str | None) -> AbstractContextManager[None]:
    from zerodojo.games.registry import game_names

    if game in game_names():
        return nullcontext()
    from zerodojo.run.hangs.guards import guarding_calls
    from zerodojo.run.hangs.stuck import IN_PLAY

    return guarding_calls(IN_PLAY, is_our_process=True)


@contextmanager
def _naming_the_interrupted_line() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt as interrupt:
        from zerodojo.base.faults import own_place

        if place := own_place(interrupt):
            print(f"Interrupted at {place}.", file=sys.stderr)
        raise


def player_named(player: str | None, model: str | None = None) -> str | Path:
    if model is not None and player not in (None, "shipped", model):
        raise InputError("--player and --model name different players; give one")
    name = next((one for one in (model, player) if one is not None), "shipped")
    if name == "shipped" or not name.isidentifier():
        return name  # The registry is slow to load, and a GUI wants an engine's answer at once.
    from zerodojo.games.registry import game_names

    # To a script a game's name means its shipped model; here it is a run of that name.
    return Path(name) if name in game_names() else name


def emit(records: dict[str, Any] | list[dict[str, Any]], *lines: str) -> None:
    """Prints a result: as records with --json, and else as lines of text."""
    records = records if isinstance(records, list) else [records]
    print(*map(json.dumps, records) if _as_json.get() else lines, sep="\n", flush=True)


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


@contextmanager
def showing_faults(path: str) -> Iterator[Callable[[InputError], None]]:
    """Gives an `on_error`. A faulty line costs no other its answer, but makes the status 2."""
    name, faults = "standard input" if path == "-" else path, 0

    def show(error: InputError) -> None:
        nonlocal faults
        if (faults := faults + 1) <= _MOST_FAULTS_SHOWN:
            print(f"error: {name}, {error}", file=sys.stderr)

    yield show
    if faults > _MOST_FAULTS_SHOWN:
        raise InputError(f"and {faults - _MOST_FAULTS_SHOWN:,} more faulty lines")
    if faults:
        sys.exit(2)
