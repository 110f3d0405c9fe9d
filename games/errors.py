"""The errors that end a command with one short message instead of a traceback."""


class InputError(ValueError):
    """Bad input or config. The message is one short line that names the cause."""


class BadRecord(InputError):
    """What is plainly meant as a position has a fault, and so must not pass for a title."""


class RunFailed(RuntimeError):
    """A run cannot go on, for a reason that a restart of one process would not mend."""


def shown(text: str, limit: int = 40) -> str:
    """Quote a user's text for a message: short, and with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
