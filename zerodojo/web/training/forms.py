"""The forms that start and resume a run, and the overrides that a browser may give."""

import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nicegui import html, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.catalog import GAMES, title_of
from zerodojo.web.library import Library
from zerodojo.web.training.widgets import fault_line, run_address
from zerodojo.web.work import api_loaded, refusals_to, think

Submit = Callable[[list[str]], Awaitable[None]]
_NETWORKS = {
    "sparse": "Table network",
    "conv": "Convolutional ResNet",
    "constraint": "Constraint ResNet (puzzles)",
    "mlp": "MLP",
    "table": "Q-table (puzzles, DQN)",
}
_SELECTS = {
    "algo": ("Algorithm", {"alphazero": "AlphaZero", "dqn": "DQN"}),
    "net": ("Network", _NETWORKS),
    "cluster": ("Cluster", {"local": "Ray on this machine", "inline": "One process"}),
}
_NUMBERS = {
    "net.blocks": "Blocks",
    "net.width": "Width",
    "search.simulations": "Simulations",
    "learner.learning_rate": "Learning rate",
    "learner.batch_size": "Batch size",
    "seed": "Seed",
}

_MOST_OVERRIDES = 100
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|true|false|null", re.ASCII)
_WORDS = re.compile(r"[\w-]+|\[[\w,-]*\]", re.ASCII)
_KEY = re.compile(r"seed|[a-z]+\.[a-z][a-z_0-9]*|game\.params\.[a-zA-Z][a-zA-Z_0-9]*")
_TAKE_WORDS = {
    *("net", "search", "mode", "algo", "reward", "curriculum", "replay", "cluster"),
    *("net.kind", "search.kind", "algo.kind", "cluster.kind", "curriculum.mode"),
    *("net.dense_activation", "inference.backend", "replay.backend", "evaluation.opponents"),
    *("game.rule", "learner.device", "learner.precision", "learner.optimizer"),
    *("curriculum.start_level", "curriculum.top_level", "curriculum.baseline"),
    *("wandb.mode", "wandb.project", "wandb.entity", "wandb.group", "wandb.name", "wandb.tags"),
}
_MAY_NAME_CODE = (
    "net",
    "algo",
    "search",
    "net.kind",
    "evaluation.opponents",
    "curriculum.baseline",
)
_MARKS_OF_CODE = ("__init__.py", "model.safetensors")
_NEVER = {
    *("game.name", "game.source", "run.dir", "run.from_model", "run.from_replay"),
    *("replay.url", "reward.function", "cluster.address"),
    *("run.from_records", "net.source", "algo.source", "search.source"),
}


def start_form(library: Library) -> ui.dialog:
    async def start(given: list[str]) -> None:
        source = game.value
        folder = await think(library.new_run_folder, name.value or "", source)
        if own := library.own_games.get(source):
            source, given = own.source, [*own.overrides, *given]
        await think(zerodojo.train, source, *given, f"run.dir={folder}", wait=False)
        ui.navigate.to(run_address(folder.name))

    fields: dict[str, ui.select | ui.number] = {}
    with _form("Start a run", "Start", fields, start) as dialog, html.div().classes("fields"):
        titles = {one: title_of(one) for one in (*library.own_games, *GAMES)}
        game = ui.select(titles, label="Game", value=next(iter(titles)))
        name = ui.input("Name", placeholder="The game and the time")
        for key, (label, choices) in _SELECTS.items():
            fields[key] = ui.select({"": "Default"} | choices, label=label, value="")
        fields["stop.minutes"] = ui.number("Minutes", value=10)
        for key, label in _NUMBERS.items():
            fields[key] = ui.number(label, placeholder="Default").props("stack-label")
    return dialog


def resume_form(resume: Submit) -> ui.dialog:
    fields: dict[str, ui.select | ui.number] = {}
    with _form("Resume the run", "Go on", fields, resume) as dialog:
        minutes = ui.number("More minutes", placeholder="What is left, or as long again")
        fields["stop.minutes"] = minutes.props("stack-label")
    return dialog


@contextmanager
def _form(
    title: str, label: str, fields: dict[str, ui.select | ui.number], submit: Submit
) -> Iterator[ui.dialog]:
    """Around `fields` that stand for overrides. An empty one leaves its key alone."""

    async def send() -> None:
        fault.set_text("")
        with shell.busy(button), refusals_to(fault.set_text):
            await api_loaded()
            given = [
                f"{key}={field.value:{'.12g' if isinstance(field, ui.number) else ''}}"
                for key, field in fields.items()
                if field.value not in (None, "")
            ]
            await submit(checked(" ".join([*given, extra.value or ""])))
            dialog.close()

    with ui.dialog() as dialog, shell.panel(title).classes("dialog"):
        yield dialog
        extra = ui.textarea("Extra overrides", placeholder="search=puct replay.alpha=0.7")
        extra.props("rows=2 maxlength=4000 spellcheck=false stack-label").classes("notation")
        fault = fault_line()
        with shell.row():
            button = shell.button(label, "play_arrow", send, main=True)
            shell.button("Cancel", "close", dialog.close)


def checked(text: str) -> list[str]:
    """The overrides in `text`: settings, but never a path, an address, code or a resolver.

    Any key that is not known to take a word takes only a number.
    """
    overrides = text.split()
    if len(overrides) > _MOST_OVERRIDES:
        raise zerodojo.InputError(f"give at most {_MOST_OVERRIDES} overrides")
    for override in overrides:
        key, is_pair, value = override.partition("=")
        if not is_pair:
            raise zerodojo.InputError(f"{override[:40]!r} is not of the form key=value")
        if key in _NEVER or not (key in _TAKE_WORDS or _KEY.fullmatch(key)):
            raise zerodojo.InputError(f"{key[:40]!r} cannot be set from the browser")
        pattern, kind = (_WORDS, "plain word") if key in _TAKE_WORDS else (_NUMBER, "number")
        if len(value) > 100 or not pattern.fullmatch(value):
            raise zerodojo.InputError(f"{key[:40]} takes a {kind} here, not {value[:40]!r}")
        # A plain word can be the name of a folder of code, or of a run that has some.
        words = value.strip("[]").split(",") if key in _MAY_NAME_CODE else ()
        if any(Path(word, file).is_file() for word in words if word for file in _MARKS_OF_CODE):
            raise zerodojo.InputError(f"{key} cannot name code from the browser")
    return overrides
