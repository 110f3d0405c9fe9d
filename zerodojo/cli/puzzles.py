"""The commands for puzzles."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Option

import zerodojo
from zerodojo.base.errors import InputError, shown
from zerodojo.cli.command import File, GameName, command, emit, showing_faults

_CLASSICAL = "time_limit starts plot sampler form"


@command(f"model method simulations loops steps {_CLASSICAL} seed json trust force", guarded=True)
def solve(
    game: GameName,
    file: File,
    sampler_option: Annotated[list[str] | None, Option(help="qubo: key=value.")] = None,
    **options: Any,
) -> None:
    """Solve the puzzles in a file; 100 simulations by default."""
    options |= {"favourites": False, "sampler_options": dict(map(_key_value, sampler_option or []))}
    with showing_faults(file) as on_error:
        for found in zerodojo.solve_all(game, Path(file), on_error=on_error, **options):
            _show_solution(found, options["steps"])


def _key_value(text: str) -> tuple[str, Any]:
    """The value is JSON, or else plain text."""
    key, is_pair, value = text.partition("=")
    if not is_pair:
        raise InputError(f"--sampler-option takes key=value, not {shown(text)}")
    try:
        return key, json.loads(value)
    except ValueError:
        return key, value


def _show_solution(found: "zerodojo.Solution", with_steps: bool) -> None:
    fields = vars(found)
    record = {key: fields[key] for key in ("puzzle", "status", "solution", "evaluations")}
    record |= {key: fields[key] for key in ("reason", "unique") if fields[key] is not None}
    if with_steps:
        keys = "move", "tier", "reason", "value"
        record["steps"] = [{key: getattr(step, key) for key in keys} for step in found.steps]
    lines = [" ".join(filter(None, (found.puzzle, found.status, found.solution, found.reason)))]
    for number, step in enumerate(found.steps, 1):
        lines.append(f"{number:>5}  {step.move:<9}{step.tier:<9}{step.reason}")
    emit(record | found.details, *lines)


@command("json force")
def qubo(
    game: GameName,
    file: File,
    index: Annotated[int | None, Option(min=1, help="Which puzzle of the file.")] = None,
    out: Annotated[Path | None, Option(help="Write OUT.bqm and OUT.txt.")] = None,
    decode: Annotated[str | None, Option(help="A file with a sample to read back.")] = None,
) -> None:
    """Export a puzzle as a QUBO, or decode a sample of it."""
    from zerodojo.api.solvers import require_classical

    require_classical("qubo")
    from zerodojo.api import qubo as qubos

    if out and decode:
        raise InputError("--out exports and --decode reads back; give one")
    found = qubos.read_qubo(game, Path(file), index)
    facts = {"puzzle": found.game.format(found.state), "variables": found.names}
    if decode:
        _show_solution(qubos.decode(found, Path(decode)), False)
    elif out:
        files = qubos.write(found, out)
        emit(facts | {"files": files}, f"{len(found.names)} variables: {' and '.join(files)}")
    else:
        emit(facts | {"model": found.model.to_serializable()}, *found.text_lines())


@command("level count seed size rating run json trust", guarded=True)
def generate(game: GameName, **options: Any) -> None:
    """Make puzzles that have one solution, by default of level 1."""
    for made in zerodojo.generate(game, **options):
        emit(made._asdict(), " ".join(map(str, made[:2] + made[3:])))
