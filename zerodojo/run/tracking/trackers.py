"""Sends a run to W&B and, if asked, to TensorBoard."""

from collections.abc import Callable
from pathlib import Path
from textwrap import indent
from typing import Any

from zerodojo.run.config.loading import public_config
from zerodojo.run.config.schema import Config
from zerodojo.run.tracking.metrics import Row
from zerodojo.run.tracking.wandb_tracker import WandbTracker


class Trackers:
    def __init__(
        self, config: Config, folder: Path, run_id: str, say: Callable[[str], None]
    ) -> None:
        self._wandb = WandbTracker(config.wandb, public_config(config), folder, run_id, say)
        self._board: Any = None
        if config.run.tensorboard:
            from tensorboardX import SummaryWriter  # noqa: PLC0415 - an extra

            self._board = SummaryWriter(str(folder.resolve() / "tensorboard"), flush_secs=5)

    @property
    def wandb_url(self) -> str | None:
        return self._wandb.url

    def log(self, row: Row) -> None:
        self._wandb.log(row)
        for name, value in row.items() if self._board else ():
            self._board.add_scalar(name, value, row["steps"])

    def log_sample(self, steps: int, text: str) -> None:
        self._wandb.log_sample(steps, text)
        if self._board:
            # Indented, it is a block of code to TensorBoard's Markdown.
            self._board.add_text("sample_game", indent(text, "    "), steps)

    def log_model(self, path: Path) -> None:
        self._wandb.log_model(path)

    def close(self) -> None:
        if self._board:
            self._board.close()
        self._wandb.close()
