"""A run's folder. Only the driver writes to it, so the learner may be on any node."""

import json
import os
import secrets
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from zerodojo.base import container
from zerodojo.base.errors import InputError, NewerFormat, command_line
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.learner.duration import Duration
from zerodojo.learner.nets.model import FORMAT as MODEL_FORMAT
from zerodojo.learner.nets.model import MODEL_FILE
from zerodojo.run import locks
from zerodojo.run.curriculum import CurriculumState
from zerodojo.run.files import write_atomically, write_json
from zerodojo.run.trust import require_no_links

FORMAT, _STATE_FORMAT = 1, 2
LOG_FILE, CHECKPOINTS, POOL = "train.log", "checkpoints", "pool"
_BEFORE_THE_CONFIG = (locks.LOCK_FILE, ".stop", ".replay-url", LOG_FILE)


def new_run_id() -> str:
    return secrets.token_hex(6)


@dataclass
class RunState:
    """What the driver needs to carry on; the learner's share is in the checkpoints."""

    duration: Duration
    run_id: str = field(default_factory=new_run_id)
    replay_backend: str | None = None
    curriculum: CurriculumState = field(default_factory=CurriculumState)
    strength: dict[str, Any] = field(default_factory=dict)
    """The newest evaluation of each stage."""
    origin: dict[str, Any] = field(default_factory=dict)
    """What a model records about the one that its run started from."""
    rating: dict[str, Any] = field(default_factory=dict)
    """The newest, against the pool."""
    birthmarks: list[int] = field(default_factory=list)
    """Of the folder that `run_id` belongs to; see `copies.py`."""
    first_id: str | None = None
    """For a copy, the id under which its episodes are kept in `replay/`."""

    def id_in(self, url: str | None) -> str:
        """In the Redis at this URL, or else in the run's own store."""
        return self.run_id if url else self.first_id or self.run_id


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.game = path / "game"
        """The copy of an own game: this folder, or `game.py`."""
        self.metrics = path / "metrics.jsonl"
        self.curves = path / "curves.json"
        self.summary = path / "summary.json"
        self.live = path / "live.json"
        self.model = path / MODEL_FILE
        self.report = path / "report.html"
        self.replay = path / "replay"
        self.pool = path / POOL
        self.error_log = path / "error.log"
        self.stop_file = path / ".stop"
        self._checkpoints = path / CHECKPOINTS
        self.state_file = path / "state.json"
        self._url = path / ".replay-url"

    def require_unused(self) -> None:
        """An empty folder will do: scripts often make one first."""
        try:
            if self.path.exists() and not self.path.is_dir():
                raise InputError(f"run.dir {self.path} exists, and is a file")
            if self.path.exists() and not all(map(_is_scratch, self.path.iterdir())):
                raise InputError(
                    f"run.dir {self.path} already exists; name another,"
                    f" or continue it with: {command_line('zerodojo', 'resume', self.path)}"
                )
            nearest = next(folder for folder in (self.path, *self.path.parents) if folder.exists())
        except OSError as error:
            raise InputError(f"run.dir {self.path}: {error.strerror}") from None
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"run.dir {self.path} cannot be made in {nearest}")

    def require_run(self) -> None:
        if not (self.state_file.is_file() or self.config.is_file()):
            cause = "is not a run folder" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {cause}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        require_no_links(self.path)
        with ExitStack() as stack:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                files = [stack.enter_context(one.open("a")) for one in locks.lock_files(self.path)]
            except OSError as error:
                raise InputError(f"run.dir {self.path}: {error.strerror}") from None
            if not all(map(locks.take, files)) or self._runs_elsewhere():
                raise InputError(f"the run in {self.path} is still running")
            self.stop_file.unlink(missing_ok=True)
            for partial in self._checkpoints.glob(".*.partial"):
                partial.unlink()
            yield

    def _runs_elsewhere(self) -> bool:
        with suppress(OSError, ValueError, AttributeError, RecursionError):
            if json.loads(self.summary.read_bytes()).get("status") == "running":
                return locks.is_being_written(self.live)
        return False

    def is_running(self) -> bool:
        return any(map(locks.is_held, locks.lock_files(self.path)))

    def write_state(self, state: RunState) -> None:
        data = asdict(state)
        write_json(
            self.state_file, {"format": _STATE_FORMAT, "budget": data.pop("duration"), **data}
        )

    def read_state(self) -> RunState | None:
        """None for a run that was killed just after writing its config."""
        if not (self.state_file.exists() or self._checkpoints.exists()):
            return None
        try:
            data = json.loads(self.state_file.read_bytes())
            if (found := data.pop("format")) > _STATE_FORMAT:
                raise NewerFormat(f"{self.state_file}: format {found} needs a newer zerodojo")
            data["duration"] = Duration(**data.pop("budget"))
            data["curriculum"] = CurriculumState(**data["curriculum"])
            return RunState(**data)
        except NewerFormat:
            raise
        except (OSError, ValueError, AttributeError, KeyError, TypeError, RecursionError):
            raise InputError(f"{self.state_file} is damaged") from None

    def mark_failed(self, error: str, trace: str) -> None:
        """For a run that cannot say so itself."""
        write_atomically(self.error_log, trace.encode(errors="replace"))
        if self.summary.exists():
            summary = json.loads(self.summary.read_bytes())
            write_json(self.summary, summary | {"status": "failed", "error": error})

    def write_replay_url(self, url: str | None) -> None:
        """Kept apart from the config, which people share, and readable by the owner alone."""
        if url is None:
            self._url.unlink(missing_ok=True)
        else:
            write_atomically(self._url, url.encode(), mode=0o600)

    def read_replay_url(self) -> str | None:
        return self._url.read_text().strip() if self._url.exists() else None

    def write_checkpoint(self, steps: int, data: bytes, keep: int) -> Path:
        self._checkpoints.mkdir(exist_ok=True)
        write_atomically(path := self._checkpoint_at(steps), data)
        for old in [file for file in self.checkpoint_files() if file <= path][keep:]:
            old.unlink()
        return path

    def keep_for_good(self, minute: float, data: bytes) -> None:
        """Only the first checkpoint that is offered for a minute is kept."""
        path = self._checkpoints / f"minute-{minute:.10g}.safetensors"
        if not path.exists():
            write_atomically(path, data)

    def newest_checkpoint(self, warn: Callable[[str], None]) -> Checkpoint | None:
        """The newest that is whole; None for a run that ended before its first.

        Whatever is newer is set aside, as the run is about to write over it.
        """
        faults: dict[Path, str] = {}
        for file in self.checkpoint_files():
            try:
                checkpoint = Checkpoint.from_bytes(file.read_bytes())
                if file != self._checkpoint_at(checkpoint.counters.steps):
                    raise InputError(f"it says that it is of step {checkpoint.counters.steps:,}")
            except NewerFormat as error:
                raise InputError(f"{file}: {error}") from None
            except InputError as error:
                faults[file] = f"{file}: {error}"
                continue
            for damaged, fault in faults.items():
                warn(f"{fault}; using {file.name}")
                damaged.replace(damaged.with_suffix(".damaged"))
            self._keep_model_past(checkpoint.counters.steps, warn)
            return checkpoint
        start = command_line(f"run.from_model={self.model}")
        remedy = f"; a new run can start from the model with {start}" * self.model.exists()
        if faults:
            raise InputError(f"no checkpoint is usable; {next(iter(faults.values()))}{remedy}")
        if remedy:
            raise InputError(f"{self._checkpoints} has no checkpoint to resume from{remedy}")
        return None

    def _keep_model_past(self, steps: int, warn: Callable[[str], None]) -> None:
        try:
            data = self.model.read_bytes()
            later = int(container.unpack("model", MODEL_FORMAT, data)[1]["info"]["steps"])
        except (FileNotFoundError, InputError, KeyError):
            return
        if later > steps:
            # A run that goes back twice may pass the same step with other weights.
            path = self._checkpoints / f"model-{later:09d}-{zlib.crc32(data):08x}.safetensors"
            write_atomically(path, data)
            warn(
                f"The model of step {later:,} is newer than that checkpoint, and is kept as {path}"
            )

    def _checkpoint_at(self, steps: int) -> Path:
        return self._checkpoints / f"step-{steps:09d}.safetensors"

    def checkpoint_files(self) -> list[Path]:
        """The newest first."""
        return sorted(self._checkpoints.glob("step-*.safetensors"), reverse=True)

    def pool_files(self) -> list[Path]:
        return sorted(self.pool.glob("step-*.safetensors"))

    def models_over_time(self) -> list[Path]:
        """Every checkpoint and pool member that it has kept, in no order."""
        return [*self.pool_files(), *sorted(self._checkpoints.glob("[!.]*.safetensors"))]


def runs_of_sweep(path: Path) -> list[Path]:
    """The numbered folders in which a run has started, in order."""
    folders = (config.parent for config in path.glob("[0-9]*/config.yaml"))
    return sorted((one for one in folders if one.name.isdecimal()), key=lambda one: int(one.name))


def _is_scratch(file: Path) -> bool:
    """What a run that was killed before it had a config may leave."""
    return file.name in _BEFORE_THE_CONFIG or file.match(".*.partial")
