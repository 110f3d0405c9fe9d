"""The commands and their options. Each loads its code only when it runs, so `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import zerodojo
from games.errors import InputError, RunFailed

app = typer.Typer(
    help="Self-play training for games and puzzles.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_MODEL = "A model file, a run folder, or untrained. By default, the shipped model."
_PLAYER = "A model, shipped, random or rollouts."
GameName = Annotated[str, typer.Argument(metavar="GAME", help="The game's name.")]
File = Annotated[str, typer.Argument(help="One position a line; - reads standard input.")]
Overrides = Annotated[list[str] | None, typer.Argument(help="Hydra overrides: key=value.")]
RunDir = Annotated[Path, typer.Argument(metavar="RUN", help="A run folder.")]
ModelName = Annotated[str | None, typer.Option("--model", help=_MODEL)]
PlayerName = Annotated[str | None, typer.Option("--player", help=_PLAYER)]
_SIMULATIONS = typer.Option(min=0, max=100_000, help="A move; 0 is the network alone.")
Simulations = Annotated[int, _SIMULATIONS]
Seed = Annotated[int, typer.Option(min=0)]
Json = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]


def _show_version(asked: bool) -> None:
    if asked:
        print(f"zerodojo {zerodojo.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def train(
    overrides: Overrides = None,
    sweep: Annotated[
        bool, typer.Option("-m", "--multirun", help="Sweep over a,b,c values.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Train a network by self-play, as in: train game=sudoku stop.minutes=10."""
    from zerodojo.cli import training

    training.train(overrides or [], sweep, as_json)


@app.command()
def resume(folder: RunDir, overrides: Overrides = None, as_json: Json = False) -> None:
    """Continue a run. stop.minutes and stop.steps count from here."""
    from zerodojo.cli import training

    training.resume(folder, overrides or [], as_json)


@app.command()
def solve(
    game: GameName,
    file: File,
    model: ModelName = None,
    method: Annotated[str, typer.Option(help="net, search, logic, hybrid or exact.")] = "hybrid",
    simulations: Simulations = 100,
    as_json: Json = False,
) -> None:
    """Solve the puzzles in a file."""
    from zerodojo.cli import puzzles

    puzzles.solve(game, file, model, method, simulations, as_json)


@app.command()
def generate(
    game: GameName,
    level: int = 1,
    count: Annotated[int, typer.Option(min=0)] = 1,
    seed: Seed = 0,
    size: Annotated[int | None, typer.Option(help="The side of the grid.")] = None,
    as_json: Json = False,
) -> None:
    """Make puzzles that have one solution."""
    from zerodojo.cli import puzzles

    puzzles.generate(game, level, count, seed, size, as_json)


@app.command()
def analyze(
    game: GameName,
    file: File,
    player: PlayerName = None,
    model: ModelName = None,
    simulations: Simulations = 200,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Give the best move and the value of each position in a file."""
    from zerodojo.cli import judging

    judging.analyze(game, file, _one_of(player, model), simulations, seed, as_json)


@app.command()
def match(
    game: GameName,
    a: Annotated[str, typer.Argument(help=_PLAYER)],
    b: Annotated[str, typer.Argument(help=_PLAYER)],
    games: Annotated[int, typer.Option(min=1, max=100_000)] = 100,
    simulations: Simulations = 200,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Play A against B from varied openings, and give A's result."""
    from zerodojo.cli import judging

    judging.match(game, (a, b), games, simulations, seed, as_json)


@app.command("eval")
def evaluate(
    game: GameName,
    model: ModelName = None,
    games: Annotated[
        int, typer.Option(min=1, max=100_000, help="Puzzles a level, or games an opponent.")
    ] = 100,
    simulations: Annotated[int | None, _SIMULATIONS] = None,
    seed: Seed = 0,
    as_json: Json = False,
) -> None:
    """Measure a model beside the untrained network."""
    from zerodojo.cli import judging

    judging.evaluate(game, model, games, simulations, seed, as_json)


@app.command()
def play(
    game: GameName,
    player: PlayerName = None,
    model: ModelName = None,
    simulations: Simulations = 600,
    second: Annotated[bool, typer.Option("--second", help="Let the opponent start.")] = False,
    level: int = 1,
    seed: Annotated[int | None, typer.Option(min=0)] = None,
) -> None:
    """Play in the terminal."""
    from zerodojo.cli.play import play as play_game

    play_game(game, _one_of(player, model), simulations, second, level, seed)


@app.command()
def report(folder: RunDir, as_json: Json = False) -> None:
    """Write a run's report.html again, from its metrics."""
    from zerodojo.cli.output import emit
    from zerodojo.run.folder import RunFolder
    from zerodojo.tracking.report import write_report

    run = RunFolder(folder)
    run.require_run()
    write_report(run)
    emit({"report": str(run.report)}, str(run.report), as_json)


@app.command("check-game")
def check_game(game: GameName, seed: Seed = 0, as_json: Json = False) -> None:
    """Check that a game keeps the rules of the interface."""
    from zerodojo.cli.output import emit

    faults = zerodojo.check_game(zerodojo.make_game(game), seed=seed)
    emit({"game": game, "faults": faults}, "\n".join(faults) or f"{game} conforms.", as_json)
    raise typer.Exit(1 if faults else 0)


def _one_of(player: str | None, model: str | None) -> str | None:
    if model is not None and player not in (None, "shipped", model):
        raise InputError("--player and --model name different players; give one")
    return model or player


def main() -> None:
    status, message = 1, ""
    try:
        status = app(prog_name="zerodojo", standalone_mode=False) or 0
        sys.stdout.flush()
    except InputError as error:
        status, message = 2, str(error)
    except typer.TyperException as error:
        status, message = 2, error.format_message()
    except (KeyboardInterrupt, typer.Abort):
        message = "interrupted"
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except RunFailed as error:
        message = str(error)
    if message:
        print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
