"""The `zerodojo` command: it gathers the others, and turns faults into messages."""

import errno
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import zerodojo
from zerodojo.api import options_as_flags
from zerodojo.base.arguments import refusing_past_limits
from zerodojo.base.checks import check_argument
from zerodojo.base.errors import InputError, RunFailed
from zerodojo.base.timing import collect_seldom_at_start
from zerodojo.cli import games, play, puzzles, runs  # noqa: F401 - each adds its commands
from zerodojo.cli.command import app


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    if version:
        print(f"zerodojo {zerodojo.__version__}")
        raise typer.Exit
    if not context.invoked_subcommand:
        context.fail("Missing command.")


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
        from zerodojo.base.faults import own_fault

        if not (fault := own_fault(error)):
            raise
        status, message = 2, fault
    if message:
        print(f"error: {message}", file=sys.stderr)
    sys.exit(status)


def engine_main() -> None:
    """`pbrain-zerodojo`, as Gomocup managers go by that name, and give no arguments."""
    sys.argv.insert(1, "engine")
    main()


def game_engine_main() -> None:
    """`zerodojo-GAME`, for the GUIs that take a program with no arguments."""
    # A link to it may have any name, such as that of a version.
    sys.argv.insert(1, Path(sys.argv[0]).resolve().stem.removeprefix("zerodojo-"))
    engine_main()
