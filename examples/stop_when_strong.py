"""A callback that logs a figure of its own, and stops the run once the agent is strong enough.

zerodojo train game=connect4 "run.callbacks=[examples/stop_when_strong.py]"
"""

from pathlib import Path
from typing import Any

import zerodojo

TARGET = 0.7


class StopWhenStrong(zerodojo.Callback):
    def on_metrics(self, run: Any, row: dict[str, Any]) -> None:
        # Only the rows of an evaluation have this: the low end of the score's 95% interval.
        if row.get("strength_low/vs_untrained", 0) >= TARGET:
            run.stop()

    def on_checkpoint(self, run: Any, path: Path) -> None:
        game = run.config["game"]["name"]
        opinion = zerodojo.analyze(game, zerodojo.new_game(game), player=path, simulations=0)
        run.log({"opening/value": opinion.value})
