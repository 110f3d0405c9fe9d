"""Reads a model from a file, a checkpoint or a run folder, whichever game it is for."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from zerodojo.base import container
from zerodojo.base.errors import InputError
from zerodojo.learner.checkpoint import Checkpoint
from zerodojo.learner.nets.model import MODEL_FILE, StoredModel

MAX_MODEL_BYTES = 2**30
ModelName = str | Path | StoredModel | None
"""A model file, a checkpoint, a run folder, `untrained`, or `shipped`, which None also means."""


def read_model(source: Path | bytes) -> StoredModel:
    if isinstance(source, bytes):
        try:
            is_checkpoint = container.kind_of(source) == "checkpoint"
            model = (
                Checkpoint.from_bytes(source).model()
                if is_checkpoint
                else StoredModel.from_bytes(source)
            )
            if isinstance(model.game, str) and isinstance(model.info, dict):
                return model
        except (AttributeError, KeyError, TypeError):
            pass
        raise InputError("the model's description is damaged")
    path = source.expanduser()
    try:
        path = path / MODEL_FILE if path.is_dir() else path
        with naming(path):
            if path.stat().st_size > MAX_MODEL_BYTES or not path.is_file():
                raise InputError(f"a model is a file of at most {MAX_MODEL_BYTES // 2**30} GB")
            return read_model(path.read_bytes())
    except OSError as error:
        raise InputError(f"model {path}: {error.strerror}") from None


def recorded_params(*names: ModelName) -> dict[str, Any]:
    """The game's parameters in the first of these that is a model.

    A name may be a player's. If it is a faulty model's, loading it later tells the fault.
    """
    for name in names:
        if isinstance(name, StoredModel):
            return name.rules.params
        if name not in (None, "shipped", "untrained"):
            with suppress(InputError):
                return read_model(Path(str(name))).rules.params
    return {}


@contextmanager
def naming(name: ModelName) -> Iterator[None]:
    """Faults within are told with the model's name, where it has one."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{name}: {error}" if isinstance(name, str | Path) else error) from None
