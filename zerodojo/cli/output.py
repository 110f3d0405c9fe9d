"""Results go to standard output, and the faults of a file's lines to standard error."""

import json
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from games.errors import InputError
from zerodojo.reading import Entry

_BATCH = 256
_MOST_FAULTS_SHOWN = 10


def emit(record: dict[str, Any], text: str, as_json: bool) -> None:
    print(json.dumps(record) if as_json else text)


def answer_in_batches(
    entries: Iterator[Entry],
    answer: Callable[[Sequence[Entry]], None],
    is_fault: Callable[[Entry], bool],
) -> None:
    """A faulty line costs none of the others their answers, and makes the exit status 2."""
    faults, batch = 0, []
    try:
        for entry in entries:
            if not is_fault(entry):
                batch.append(entry)
            elif (faults := faults + 1) <= _MOST_FAULTS_SHOWN:
                print(f"error: {entry.source}, line {entry.line}: {entry.error}", file=sys.stderr)
            if len(batch) == _BATCH:
                answer(batch)
                batch = []
                sys.stdout.flush()
    except InputError:
        answer(batch)
        raise
    answer(batch)
    if faults > _MOST_FAULTS_SHOWN:
        raise InputError(f"and {faults - _MOST_FAULTS_SHOWN:,} more faulty lines")
    if faults:
        sys.exit(2)
