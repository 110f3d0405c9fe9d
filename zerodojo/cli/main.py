"""The `zerodojo` command: it gathers the others, and turns faults into messages."""

import errno
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

import zerodojo
from zerodojo.api.options import options_as_flags
from zerodojo.base.arguments import refusing_past_limits
from zerodojo.base.checks import check_argument
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.base.machine import collect_seldom_at_start
from zerodojo.cli.commands import games, puzzles, runs, serving

_PLAYING = "analyze", "check-game", "compare", "eval", "generate", "match", "solve", "tournament"


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        try:
            with _watching(*sys.argv[1:]):
                return super().invoke(ctx)
        except KeyboardInterrupt as interrupt:
            from zerodojo.base.plugins import own_place

            if place := own_place(interrupt):
                print(f"Interrupted at {place}.", file=sys.stderr)
            raise


def _watching(command: str = "", *arguments: str) -> AbstractContextManager[None]:
    """For a hang in a user's game. A run watches by its own settings."""
    if command not in _PLAYING or {"-h", "--help"} & {*arguments}:
        return nullcontext()
    from zerodojo.games.registry import game_names

    if {*game_names()} & {*arguments}:
        return nullcontext()
    from zerodojo.run.hangs.guards import guarding_calls
    from zerodojo.run.hangs.stuck import IN_PLAY

    return guarding_calls(IN_PLAY, is_our_process=True)


app = typer.Typer(
    cls=_Commands,
    help="Self-play training for games and puzzles.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

for group in (runs, puzzles, games, serving):
    app.add_typer(group.app)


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


def main() -> None:
    collect_seldom_at_start()
    status, message = 1, ""
    try:
        with options_as_flags(), refusing_past_limits():
            for argument in sys.argv[1:]:
                check_argument(argument)
            status = app(prog_name="zerodojo", standalone_mode=False) or 0
        sys.stdout.flush()
    except InputError as error:
        status, message = 2, str(error)
    except typer.TyperException as error:
        status, message = 2, str(InputError(error.format_message()))
    except (KeyboardInterrupt, typer.Abort):
        message = "interrupted"
    except BrokenPipeError:
        # The reader, such as `head`, has had enough; Python would complain again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            message = f"the disk is full ({message}); what was saved before is intact"
    except RunFailed as error:
        message = str(error)
    except Exception as error:
        from zerodojo.base.plugins import own_fault

        if not (fault := own_fault(error)):
            raise
        status, message = 2, fault
    if message:
        print(f"error: {message}", file=sys.stderr)
    sys.exit(status)


def engine_main() -> None:
    """`pbrain-zerodojo`: Gomocup managers go by that name, and give no arguments."""
    sys.argv.insert(1, "engine")
    main()
