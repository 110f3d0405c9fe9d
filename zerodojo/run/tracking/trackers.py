"""Sends a run to Weights & Biases and, if asked, to TensorBoard."""

import html
import os
import queue
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from textwrap import indent
from typing import Any

import psutil

from zerodojo.base.errors import command_line, one_line
from zerodojo.run.config.schema import Config
from zerodojo.run.config.stored import public_config
from zerodojo.run.signals import shielding_children
from zerodojo.run.tracking.metrics import Row

_CONNECT_SECONDS, _FINISH_SECONDS = 15, 15
_BACKLOG = 10_000


class Trackers:
    """W&B gets its calls from a thread of its own, so that it can never hold the run up."""

    def __init__(
        self, config: Config, folder: Path, run_id: str, say: Callable[[str], None]
    ) -> None:
        self._settings, self._config = config.wandb, public_config(config)
        self._folder, self._run_id, self._say = folder.resolve(), config.wandb.id or run_id, say
        self._jobs: queue.Queue[Callable[[Any, Any], object] | None] = queue.Queue()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._opened = threading.Event()
        self.wandb_url: str | None = None
        """The run's page, once it is online."""
        self._board: Any = None
        if config.run.tensorboard:
            from tensorboardX import SummaryWriter  # noqa: PLC0415 - an extra

            self._board = SummaryWriter(str(self._folder / "tensorboard"), flush_secs=5)

    def log(self, row: Row) -> None:
        self._submit(lambda _, run: run.log(row))
        for name, value in row.items() if self._board else ():
            self._board.add_scalar(name, value, row["steps"])

    def log_sample(self, steps: int, text: str) -> None:
        def send(wandb: Any, run: Any) -> None:
            # A table would be an artifact.
            page = wandb.Html(f"<pre>{html.escape(text)}</pre>", inject=False)
            run.log({"steps": steps, "sample_game": page})

        self._submit(send)
        if self._board:
            # Indented, it is a block of code to TensorBoard's Markdown.
            self._board.add_text("sample_game", indent(text, "    "), steps)

    def log_model(self, path: Path) -> None:
        def send(wandb: Any, run: Any) -> None:
            # An offline artifact would wait in the home folder, which no other machine has.
            if run.offline:
                run.save(shutil.copy(path, run.dir), base_path=run.dir, policy="now", glob=False)
            else:
                artifact = wandb.Artifact(f"model-{self._run_id}", type="model")
                artifact.add_file(str(path), skip_cache=True)
                run.log_artifact(artifact)

        self._submit(send)

    def close(self) -> None:
        if self._board:
            self._board.close()
        if self._thread.is_alive():
            self._jobs.put(None)
            # A short run may end before W&B has been found to be away.
            self._opened.wait(4 * _CONNECT_SECONDS)
            self._thread.join(_FINISH_SECONDS + 5)
        if self._thread.is_alive():
            self._say_what_is_unsent()
            _end_service()

    def _submit(self, job: Callable[[Any, Any], object]) -> None:
        # Not before there is something to send: loading W&B would slow the run's start.
        if self._thread.ident is None and self._settings.mode != "disabled":
            # The thread passes the shield on to W&B's helper process.
            with shielding_children():
                self._thread.start()
        if self._thread.is_alive() and self._jobs.qsize() < _BACKLOG:
            self._jobs.put(job)

    def _serve(self) -> None:
        os.environ["WANDB_ERROR_REPORTING"] = "false"
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb  # noqa: PLC0415 - reads the environment as it loads, and is slow to

        try:
            run = self._open(wandb)
            self._opened.set()
            # W&B's own step must never go back, but ours does after a crash.
            run.define_metric("*", step_metric="steps")
            while job := self._jobs.get():
                job(wandb, run)
            run.finish()
        except TimeoutError:
            self._say_what_is_unsent()
        except Exception as error:  # noqa: BLE001 - no fault of the tracker may end the run
            self._say(f"W&B stopped, and the run goes on without it: {error}")
        self._opened.set()
        with suppress(Exception):
            wandb.teardown()

    def _open(self, wandb: Any) -> Any:
        mode, asked = self._settings.mode, os.environ.get("WANDB_MODE")
        if mode == "offline" or (mode == "auto" and asked in ("offline", "dryrun", "disabled")):
            return self._init(wandb, "offline")
        if wandb.login(prompt=False, verify=False):
            try:
                self.wandb_url = (run := self._init(wandb, "online")).url
                self._say(f"W&B: {run.url}")
                return run
            except wandb.errors.Error as error:
                self._say(
                    f"W&B cannot be reached, so the run logs offline: {one_line(error)}"
                    f" Send it later with: {self._sync_command}"
                )
                _end_service()
                with suppress(Exception):
                    wandb.teardown()
        elif mode == "online":
            self._say("W&B stays offline: run `wandb login` or set WANDB_API_KEY.")
        return self._init(wandb, "offline")

    def _init(self, wandb: Any, mode: str) -> Any:
        settings = self._settings
        return wandb.init(
            mode=mode,
            project=settings.project,
            entity=settings.entity,
            group=settings.group,
            name=settings.name or self._folder.name,
            tags=settings.tags or None,
            id=self._run_id,
            resume="allow",
            dir=self._folder,
            config=self._config,
            settings=wandb.Settings(
                console="off",
                init_timeout=_CONNECT_SECONDS,
                finish_timeout=_FINISH_SECONDS,
                finish_timeout_raises=True,
                # These would record the command line, which may hold the password of a Redis.
                x_disable_meta=True,
                x_disable_machine_info=True,
                x_disable_stats=True,
                disable_git=True,
            ),
        )

    @property
    def _sync_command(self) -> str:
        sync = command_line("wandb", "sync", self._folder / "wandb")
        return f"{sync}/*run-*-{command_line(self._run_id)}"

    def _say_what_is_unsent(self) -> None:
        self._say(f"W&B's last upload has timed out. Send the rest with: {self._sync_command}")


def _end_service() -> None:
    """W&B's helper process would otherwise keep this one from exiting."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if child.name() == "wandb-core":
                child.kill()
