"""A run in a few words, for the list and for its own page."""

from typing import Any
from urllib.parse import urlencode

import zerodojo
from zerodojo.web.catalog import title_of
from zerodojo.web.library import game_of


def run_address(name: str) -> str:
    return f"/run?{urlencode({'name': name})}"


def describe(run: "zerodojo.Run") -> dict[str, Any]:
    """Each value is ready to show. A damaged run has its cause as `error`."""
    try:
        status, summary = run.status, run.summary
        now = summary | run.live if status == "running" else summary
        minutes, seconds = divmod(int(now.get("seconds", 0)), 60)
        return {
            "game": title_of(game_of(run)),
            "status": status,
            "time": f"{minutes}:{seconds:02d}",
            "strength": _strength(summary.get("strength", {})),
            "error": summary.get("error", "") if status == "failed" else "",
        } | {key: f"{now.get(key, 0):,}" for key in ("steps", "episodes", "level")}
    except zerodojo.InputError as error:
        return {"status": "damaged", "error": str(error)}
    except (AttributeError, KeyError, TypeError, ValueError):
        return {"status": "damaged", "error": "its summary or its config is damaged"}


def _strength(stages: dict[str, Any]) -> str:
    """The newest evaluation's hardest test: the top level, or the opponent that it beats least."""
    tests = stages.get("after") or stages.get("during") or stages.get("before") or {}
    if tests and "score" not in (hardest := [*tests.values()][-1]):
        return f"{round(hardest['points'], 1):,g} points"
    scores = {name: test["score"] for name, test in tests.items() if name != "vs_previous"}
    if not scores:
        return "-"
    name = min(reversed(scores), key=scores.__getitem__)
    return f"{scores[name]:.0%} {name.replace('level_', 'at level ').replace('_', ' ')}"
