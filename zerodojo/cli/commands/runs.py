"""Commands that train, or that take a run."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import zerodojo
from zerodojo.base.errors import InputError
from zerodojo.cli.arguments import TrainCommand
from zerodojo.cli.commands.options import (
    Detach,
    Force,
    Json,
    OutPage,
    Overrides,
    RunDir,
    SecondsOnOneCore,
    Seed,
    SimulationsOrDefault,
    Trust,
)
from zerodojo.cli.output import emit

app = typer.Typer()


@app.command(cls=TrainCommand)
def train(
    overrides: Overrides = None,
    sweep: Annotated[
        bool, typer.Option("-m", "--multirun", help="Sweep over a,b,c values.")
    ] = False,
    config_dir: Annotated[
        Path | None, typer.Option("--config-dir", "-cd", help="A folder of your own configs.")
    ] = None,
    config_name: Annotated[
        str | None, typer.Option("--config-name", "-cn", help="Your own primary config.")
    ] = None,
    cfg: Annotated[
        str | None, typer.Option("--cfg", "-c", help="Only print the config: job, hydra or all.")
    ] = None,
    package: Annotated[
        str | None, typer.Option("--package", "-p", help="With --cfg: only this section.")
    ] = None,
    resolve: Annotated[
        bool, typer.Option("--resolve", help="With --cfg: resolve Hydra's own interpolations too.")
    ] = False,
    info: Annotated[
        str | None, typer.Option("--info", "-i", metavar="[TOPIC]", help="Print Hydra's report.")
    ] = None,
    detach: Detach = False,
    as_json: Json = False,
    _trust: Trust = False,
) -> None:
    """Train a network by self-play, as in: train game=sudoku stop.minutes=10."""
    from zerodojo.api import runs
    from zerodojo.cli import training

    request = runs.Request(overrides or [], sweep, config_dir, config_name)
    if cfg:
        request.experiment().show_config(cfg, package, resolve)
    elif package or resolve:
        raise InputError("--package and --resolve go with --cfg")
    elif info:
        request.experiment().show_info(info)
    elif detach:
        training.show_start(runs.start(request), as_json)
    else:
        runs.train_here(request, partial(training.show_summary, as_json=as_json))


@app.command()
def resume(
    folder: RunDir,
    overrides: Overrides = None,
    detach: Detach = False,
    as_json: Json = False,
    _trust: Trust = False,
) -> None:
    """Continue a run. stop.minutes and stop.steps count from here."""
    from zerodojo.api import runs
    from zerodojo.cli import training

    if detach:
        training.show_start(runs.restart(folder, overrides or []), as_json)
    else:
        training.show_summary(runs.resume_here(folder, overrides or []), as_json)


@app.command()
def stop(folder: RunDir) -> None:
    """Make a run save and stop, and wait until it has."""
    from zerodojo.api import runs

    runs.stop(folder)


@app.command()
def clean(
    folder: RunDir,
    _trust: Trust = False,
) -> None:
    """Drop a run's replay, from its folder or a shared Redis. Its checkpoints stay."""
    from zerodojo.api import runs

    runs.clean(folder)


@app.command()
def bench(
    overrides: Overrides = None,
    seconds: Annotated[float, typer.Option(min=0, max=3600, help="For each test.")] = 10,
    as_json: Json = False,
    _trust: Trust = False,
) -> None:
    """Time self-play and training here, as in: bench game=connect4_gpu."""
    from zerodojo.api import bench
    from zerodojo.cli import training

    for figures in bench.bench(overrides or [], seconds):
        training.show_speed(figures, as_json)


@app.command()
def report(
    folder: RunDir,
    as_json: Json = False,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Write a run's report.html again, from its metrics."""
    from zerodojo.api import runs

    path = str(runs.report(folder))
    emit({"report": path}, path, as_json)


@app.command()
def episodes(
    folder: RunDir,
    out: Annotated[Path, typer.Option(help="A .jsonl, an .npz, or such as an .sgf.")],
    last: Annotated[int | None, typer.Option(min=1, help="Only the newest so many.")] = None,
    as_json: Json = False,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Write the games in a run's replay buffer, as records or as arrays."""
    count = zerodojo.Run(folder).save_episodes(out, last)
    emit({"file": str(out), "episodes": count}, f"{count:,} episodes are in {out}", as_json)


@app.command()
def compare(
    runs: Annotated[list[Path], typer.Argument(help="Run folders, or a sweep's folder.")],
    games: Annotated[int, typer.Option(min=0, max=100_000, help="For each pair of models.")] = 100,
    simulations: SimulationsOrDefault = None,
    seconds: SecondsOnOneCore = None,
    rules: Annotated[
        str | None, typer.Option("--game", help="Play by this FILE.py, and by no run's own copy.")
    ] = None,
    out: OutPage = None,
    seed: Seed = 0,
    as_json: Json = False,
    _trust: Trust = False,
    _force: Force = False,
) -> None:
    """Say which settings are better, and whether that is more than noise."""
    from zerodojo.cli.judging import show_comparison

    found = zerodojo.compare(
        *runs, games=games, simulations=simulations, seconds=seconds, out=out, seed=seed, game=rules
    )
    show_comparison(found, as_json)
