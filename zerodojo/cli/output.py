"""Results go to standard output, and the faults of a file's lines to standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any

from zerodojo.base.errors import InputError
from zerodojo.reading import Entry

BATCH = 256
_MOST_FAULTS_SHOWN = 10


def emit(record: dict[str, Any], text: str, as_json: bool) -> None:
    print(json.dumps(record) if as_json else text)


def answer_in_batches(
    entries: Iterator[Entry],
    answer: Callable[[Sequence[Entry]], None],
    is_fault: Callable[[Entry], bool],
    batch_size: int = BATCH,
) -> int:
    """A faulty line costs none of the others their answers. Gives the number of such lines.

    `answer` gets entries of one size of the game, and at least one.
    """
    faults = 0
    batch: list[Entry] = []

    def answer_batch() -> None:
        for _, same_size in groupby(batch, lambda entry: entry.game):
            answer(list(same_size))
        batch.clear()
        sys.stdout.flush()

    try:
        for entry in entries:
            if not is_fault(entry):
                batch.append(entry)
            elif (faults := faults + 1) <= _MOST_FAULTS_SHOWN:
                print(f"error: {entry.source}, line {entry.line}: {entry.error}", file=sys.stderr)
            if len(batch) == batch_size:
                answer_batch()
    except InputError:
        if len(batch) < batch_size:
            answer_batch()
        raise
    answer_batch()
    return faults


def exit_for_faults(faults: int) -> None:
    if faults > _MOST_FAULTS_SHOWN:
        raise InputError(f"and {faults - _MOST_FAULTS_SHOWN:,} more faulty lines")
    if faults:
        sys.exit(2)
