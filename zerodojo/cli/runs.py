"""The commands that train or take a run, and the one that starts the web app."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from contextvars import Context
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option
from typer.core import TyperCommand

import zerodojo
from zerodojo.base.errors import InputError, command_line
from zerodojo.cli.command import aligned, command, emit

Overrides = Annotated[list[str] | None, Argument(help="Hydra overrides: key=value.")]
RunDir = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
Detach = Annotated[bool, Option("--detach", "-d", help="Go on after the terminal closes.")]


class _TrainCommand(TyperCommand):
    """As in Hydra, `--info` needs no topic. As `wandb agent` wants, `--key=value` overrides."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        known = {name for parameter in self.params for name in parameter.opts}
        read, swept = list[str](), list[str]()
        for argument, following in zip(args, [*args[1:], "-"], strict=False):
            found = re.fullmatch(r"--(\+?\w[\w.]*)=(.*)", argument, re.DOTALL)
            if found and f"--{found[1]}" not in known:
                swept += (overrides := list(_agent_overrides(found[1], found[2])))
                read += overrides
            elif argument in ("--info", "-i") and not re.fullmatch("[a-z][a-z-]*", following):
                read += [argument, "all"]
            else:
                read.append(argument)
        if swept and os.environ.get("WANDB_SWEEP_ID"):
            long_number = re.compile(r"(?<==)\d+\.\d{5,}(e-?\d+)?(?!\S)")
            name = long_number.sub(lambda number: f"{float(number[0]):.3g}", " ".join(swept))
            os.environ.setdefault("WANDB_NAME", name)
        return super().parse_args(ctx, read)


def _agent_overrides(key: str, value: str) -> Iterator[str]:
    """The agent writes values as Python does, and nested parameters as a dict."""
    nested = None
    with suppress(SyntaxError, ValueError, TypeError):
        nested = value.startswith("{'") and ast.literal_eval(value)
    if isinstance(nested, dict):
        for name, inner in nested.items():
            yield from _agent_overrides(f"{key}.{name}", str(inner))
    else:
        yield f"{key}={'null' if value == 'None' else value}"


@command("json trust", cls=_TrainCommand)
def train(
    overrides: Overrides = None,
    sweep: Annotated[bool, Option("-m", "--multirun", help="Sweep over a,b,c values.")] = False,
    folder: Annotated[Path | None, Option("--config-dir", "-cd", help="Your own configs.")] = None,
    name: Annotated[str | None, Option("--config-name", "-cn", help="The primary config.")] = None,
    cfg: Annotated[str, Option("--cfg", "-c", help="Print the config: job, hydra or all.")] = "",
    package: Annotated[str | None, Option("--package", "-p", help="A section, for --cfg.")] = None,
    resolve: Annotated[bool, Option("--resolve", help="For --cfg: fill in Hydra's keys.")] = False,
    info: Annotated[str, Option("--info", "-i", metavar="[TOPIC]", help="Hydra's report.")] = "",
    detach: Detach = False,
) -> None:
    """Train a network by self-play, as in: train game=sudoku stop.minutes=10."""
    from zerodojo.api import runs

    request = runs.Request(overrides or [], sweep, folder, name)
    if cfg:
        request.experiment().show_config(cfg, package, resolve)
    elif package or resolve:
        raise InputError("--package and --resolve go with --cfg")
    elif info:
        request.experiment().show_info(info)
    elif detach:
        _show_start(*runs.start(request))
    else:
        runs.train_here(request, _show_summary)


@command("json trust")
def resume(folder: RunDir, overrides: Overrides = None, detach: Detach = False) -> None:
    """Continue a run. stop.minutes and stop.steps count from here."""
    from zerodojo.api import runs

    if detach:
        _show_start(*runs.restart(folder, overrides or []))
    else:
        _show_summary(runs.resume_here(folder, overrides or []))


def _show_start(pid: int, folder: Path) -> None:
    from zerodojo.run.folder import LOG_FILE

    emit(
        {"pid": pid, "run_dir": str(folder)},
        f"Running; its output goes to {folder / LOG_FILE}",
        f"Stop it with: {command_line('zerodojo', 'stop', folder)}",
    )


def _show_summary(summary: dict[str, Any]) -> None:
    from zerodojo.run.tracking.report import strength_table

    folder = Path(summary["run_dir"])
    lines = [
        f"{summary['status'].capitalize()} after {summary['seconds']:,.0f} s: {summary['steps']:,}"
        f" steps, {summary['episodes']:,} episodes, level {summary['level']}.",
        *(f"{name:<26} {before:<26} {after}" for name, before, after in strength_table(summary)),
        f"The model and report.html are in {command_line(folder)}",
    ]
    if summary["status"] == "interrupted":
        lines.append(f"Continue with: {command_line('zerodojo', 'resume', folder)}")
    emit(summary, *lines)


@command()
def stop(folder: RunDir) -> None:
    """Make a run save and stop, and wait until it has."""
    from zerodojo.run import control

    control.stop(folder)


@command("trust")
def clean(folder: RunDir) -> None:
    """Drop a run's replay, from its folder or a shared Redis. Its checkpoints stay."""
    from zerodojo.run import control

    control.clean(folder)


@command("json trust")
def bench(
    overrides: Overrides = None,
    seconds: Annotated[float, Option(min=0, max=3600, help="For each test.")] = 10,
) -> None:
    """Time self-play and training here, as in: bench game=connect4_gpu."""
    from zerodojo.games.registry import BENCH_GAME
    from zerodojo.run.bench import time_config
    from zerodojo.run.config.experiment import Experiment
    from zerodojo.run.config.loading import load_config

    lines = [f"game={BENCH_GAME}", *Experiment(overrides or []).plain(), "cluster=inline"]
    for figures in time_config(load_config(lines), seconds):
        rates = [
            f"{value:,} {name.removesuffix('_per_second')}/s"
            for name, value in figures.items()
            if name.endswith("_per_second")
        ]
        where = " ".join(figures[key] for key in ("device", "backend") if key in figures)
        emit(figures, f"{figures['game']} {figures['test']} ({where}): {', '.join(rates)}")


@command("json trust force")
def report(folder: RunDir) -> None:
    """Write a run's report.html again, from its metrics."""
    path = str(zerodojo.Run(folder).report())
    emit({"report": path}, path)


@command("json trust force")
def episodes(
    folder: RunDir,
    out: Annotated[Path, Option(help="A .jsonl, an .npz, or such as an .sgf.")],
    last: Annotated[int | None, Option(min=1, help="Only the newest so many.")] = None,
) -> None:
    """Write the games in a run's replay buffer, as records or as arrays."""
    count = zerodojo.Run(folder).save_episodes(out, last)
    emit({"file": str(out), "episodes": count}, f"{count:,} episodes are in {out}")


@command("games simulations seconds out seed json trust force", guarded=True)
def compare(
    runs: Annotated[list[Path], Argument(help="Run folders, or a sweep's folder.")],
    game: Annotated[str | None, Option(help="Play by this FILE.py, and by no run's copy.")] = None,
    **options: Any,
) -> None:
    """Say which settings are better, and whether that is more than noise."""
    from zerodojo.api.comparing import settings_table

    found = zerodojo.compare(*runs, game=game, **options)
    tables = filter(None, [settings_table(found.groups), found.table()])
    lines = [line for table in tables for line in (*aligned(table), "")]
    record = vars(found) | {"page": str(found.page)}
    emit(record, *lines, *found.verdict, f"The curves are in {found.page}")


@command()
def serve(
    port: Annotated[int, Option(min=1, max=65_535)] = 8080,
    host: Annotated[str, Option(help="Any but loopback demands a token.")] = "127.0.0.1",
    runs: Annotated[Path, Option(help="The folder of runs and uploads.")] = Path("runs"),
    browser: Annotated[bool, Option(help="Open the page, if on a terminal.")] = True,
    game: Annotated[list[str] | None, Option(help="Also play this GAME. Repeatable.")] = None,
    trust_all: Annotated[bool, Option("--trust", help="Allow the code in every run.")] = False,
) -> None:
    """Play, watch and train in the browser. A GAME is FILE.py[:CLASS], FOLDER or openspiel:NAME."""
    from zerodojo.web import server

    # In a context of its own, as the pages have no flags for a message to name.
    Context().run(server.serve, host, port, runs, browser, game or (), trust=trust_all)
