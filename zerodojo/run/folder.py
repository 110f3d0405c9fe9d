"""A run's folder. Only the driver writes to it, so the learner may be on any node."""

import fcntl
import hashlib
import os
import re
import secrets
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

from zerodojo.base import migrations
from zerodojo.base.errors import InputError, command_line
from zerodojo.learner.nets.model import MODEL_FILE
from zerodojo.learner.settings import Duration
from zerodojo.run.curriculum import CurriculumState
from zerodojo.run.files import read_json, write_atomically, write_json
from zerodojo.run.trust import require_no_links

FORMAT, _STATE_FORMAT = 1, 2
LOG_FILE, CHECKPOINTS, POOL = "train.log", "checkpoints", "pool"
_LOCK_TRIES, _PAUSE_SECONDS, _PULSE_SECONDS = 10, 0.03, 4.0


def new_run_id() -> str:
    return secrets.token_hex(6)


@dataclass
class RunState:
    """What the driver needs to carry on; the learner's share is in the checkpoints."""

    duration: Duration
    run_id: str = field(default_factory=new_run_id)
    """It names the run's keys in a shared Redis, and its W&B run."""
    replay_backend: str | None = None
    curriculum: CurriculumState = field(default_factory=CurriculumState)
    strength: dict[str, Any] = field(default_factory=dict)
    """The newest evaluation of each stage."""
    origin: dict[str, Any] = field(default_factory=dict)
    """What a model records about the one that its run started from."""
    rating: dict[str, Any] = field(default_factory=dict)
    """The newest, against the pool."""
    birthmarks: list[int] = field(default_factory=list)
    """Of the folder that `run_id` belongs to."""
    first_id: str | None = None
    """For a copy, the id under which its episodes are kept in `replay/`."""

    def id_in(self, url: str | None) -> str:
        """In the Redis at this URL, or else in the run's own store."""
        return self.run_id if url else self.first_id or self.run_id


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.yaml"
        self.metrics = path / "metrics.jsonl"
        self.curves = path / "curves.json"
        self.summary = path / "summary.json"
        self.libraries = path / "libraries.json"
        self.records = path / "records"
        self.live = path / "live.json"
        self.model = path / MODEL_FILE
        self.report = path / "report.html"
        self.replay = path / "replay"
        self.checkpoints = path / CHECKPOINTS
        self.pool = path / POOL
        self.error_log = path / "error.log"
        self.stop_file = path / ".stop"
        self._state = path / "state.json"
        self._lock = path / ".lock"
        self._url = path / ".replay-url"

    def require_unused(self) -> None:
        """An empty folder will do, and so will that of a run that died before it had a config."""
        early = self._lock, self.stop_file, self._url, self.path / LOG_FILE
        try:
            nearest = next(folder for folder in (self.path, *self.path.parents) if folder.exists())
            files = set(self.path.iterdir()) if self.path.is_dir() else set()
        except OSError as error:
            raise InputError(f"run.dir {self.path}: {error.strerror}") from None
        if self.path.is_file():
            raise InputError(f"run.dir {self.path} exists, and is a file")
        if files.difference(early, self.path.glob(".*.partial")):
            raise InputError(
                f"run.dir {self.path} already exists; name another,"
                f" or continue it with: {command_line('zerodojo', 'resume', self.path)}"
            )
        if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"run.dir {self.path} cannot be made in {nearest}")

    def require_run(self) -> None:
        if not (self._state.is_file() or self.config.is_file()):
            cause = "is not a run folder" if self.path.exists() else "does not exist"
            raise InputError(f"{self.path} {cause}")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The lock dies with its process, so a killed run can always be resumed."""
        require_no_links(self.path)
        with ExitStack() as stack:
            try:
                self.path.mkdir(parents=True, exist_ok=True)
                files = [stack.enter_context(one.open("a")) for one in self._lock_files()]
            except OSError as error:
                raise InputError(f"run.dir {self.path}: {error.strerror}") from None
            # Whoever asks `is_running` holds the lock for an instant, and must not fail a start.
            is_free = all(_take(file, fcntl.LOCK_EX, _LOCK_TRIES) for file in files)
            if not is_free or self._runs_elsewhere():
                raise InputError(f"the run in {self.path} is still running")
            for left_over in (self.stop_file, *self.checkpoints.glob(".*.partial")):
                left_over.unlink(missing_ok=True)
            yield

    def is_running(self) -> bool:
        for path in self._lock_files():
            with suppress(FileNotFoundError), path.open() as file:
                if not _take(file, fcntl.LOCK_SH, 1):
                    return True
        return False

    def _lock_files(self) -> list[Path]:
        """Locks do not hold on Docker Desktop's mounts, so Compose names a volume for another."""
        if not (volume := os.environ.get("ZERODOJO_LOCKS")):
            return [self._lock]
        name = hashlib.sha256(os.fsencode(self.path.resolve())).hexdigest()
        return [self._lock, Path(volume, name)]

    def _runs_elsewhere(self) -> bool:
        """A run whose lock does not reach this far, as from a container, rewrites `live.json`."""
        with suppress(InputError, FileNotFoundError):
            if self.read_summary().get("status") == "running":
                written = self.live.stat().st_mtime
                time.sleep(min(max(written + _PULSE_SECONDS - time.time(), 0), _PULSE_SECONDS))
                return self.live.stat().st_mtime != written
        return False

    def is_copy(self, state: RunState) -> bool:
        """A move to another disk counts as one, as nothing shows whether the original is gone."""
        if not self._lock.exists():
            return True
        if state.birthmarks:
            return set(state.birthmarks).isdisjoint(self._birthmarks())
        trained = self.read_summary().get("seconds", 0)
        return migrations.is_unmarked_copy(self._lock, self._state, trained)

    def claim(self, state: RunState) -> bool:
        """Make the state this folder's own. True for a copy, which gets a new id."""
        if is_copy := self._state.exists() and self.is_copy(state):
            state.first_id, state.run_id = state.id_in(None), new_run_id()
        state.birthmarks = self._birthmarks()
        return is_copy

    def _birthmarks(self) -> list[int]:
        """No copy keeps either, and a move or another mount keeps both.

        One is enough, as `chown` changes the time, and some mounts make up their inode numbers.
        """
        return [self.path.stat().st_ino, self._lock.stat().st_ctime_ns]

    def write_state(self, state: RunState) -> None:
        data = asdict(state)
        write_json(self._state, {"format": _STATE_FORMAT, "budget": data.pop("duration"), **data})

    def read_state(self) -> RunState | None:
        """None for a run that was killed just after writing its config."""
        if not (data := read_json(self._state, _STATE_FORMAT)) and not self.checkpoints.exists():
            return None
        try:
            del data["format"]
            data["curriculum"] = CurriculumState(**data["curriculum"])
            return RunState(Duration(**data.pop("budget")), **data)
        except (KeyError, TypeError):
            raise InputError(f"{self._state} is damaged") from None

    def read_summary(self) -> dict[str, Any]:
        return read_json(self.summary, FORMAT)

    def mark_failed(self, error: str, trace: str) -> None:
        """For a run that cannot say so itself."""
        write_atomically(self.error_log, trace.encode(errors="replace"))
        if summary := self.read_summary():
            write_json(self.summary, summary | {"status": "failed", "error": error})

    def write_replay_url(self, url: str | None) -> None:
        """Kept apart from the config, which people share, and readable by the owner alone."""
        if url is None:
            self._url.unlink(missing_ok=True)
        else:
            write_atomically(self._url, url.encode(), mode=0o600)

    def read_replay_url(self) -> str | None:
        return self._url.read_text().strip() if self._url.exists() else None

    def checkpoint_files(self) -> list[Path]:
        """The newest first."""
        return sorted(self.checkpoints.glob("step-*.safetensors"), reverse=True)

    def pool_files(self) -> list[Path]:
        return sorted(self.pool.glob("step-*.safetensors"))

    def models_over_time(self) -> list[Path]:
        """Every checkpoint and pool member that it has kept, in no order."""
        return [*self.pool_files(), *sorted(self.checkpoints.glob("[!.]*.safetensors"))]


def _take(lock: IO[str], kind: int, tries: int) -> bool:
    for attempt in range(tries):
        time.sleep(_PAUSE_SECONDS if attempt else 0)
        with suppress(BlockingIOError):
            fcntl.flock(lock, kind | fcntl.LOCK_NB)
            return True
    return False


def runs_of_sweep(path: Path) -> list[Path]:
    """The numbered folders in which a run has started, in order."""
    folders = (config.parent for config in path.glob("[0-9]*/config.yaml"))
    return sorted((one for one in folders if one.name.isdecimal()), key=lambda one: int(one.name))


def short_name(name: str) -> str:
    """Of code or a model: what the run's copy of it is called, and a player's figures."""
    return re.sub(r"\.safetensors(?=(@\d+)?$)", "", Path(name).name)


def found_in_run(name: str, run_dir: Path) -> str:
    """A stored config names the run's copies from its folder. No other name has a slash."""
    return str(run_dir / name) if "/" in name else name
