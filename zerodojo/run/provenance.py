"""What a model records about the code and the config that trained it."""

import subprocess
from pathlib import Path
from typing import Any

import zerodojo
from zerodojo.run.config.schema import Config
from zerodojo.run.config.stored import public_config

_PATHS = (
    *(("run", "from_model"), ("run", "from_replay")),
    *(("reward", "function"), ("curriculum", "baseline")),
)


def provenance(config: Config) -> dict[str, Any]:
    recorded = public_config(config)
    # Models get passed around; where this one was made is nobody else's business.
    recorded["run"]["dir"] = recorded["replay"]["url"] = None
    recorded["cluster"]["address"] = "auto"
    for section, key in _PATHS:
        recorded[section][key] = recorded[section][key] and Path(recorded[section][key]).name
    facts = {"version": zerodojo.__version__, "commit": _commit(), "seed": config.seed}
    return facts | {"config": recorded}


def _commit() -> str | None:
    """The checkout's commit, with `-dirty` if it has changes; None for an installed package."""
    root = Path(zerodojo.__file__).parent.parent
    if not (root / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.check_output(
            command, cwd=root, text=True, stderr=subprocess.DEVNULL
        ).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
