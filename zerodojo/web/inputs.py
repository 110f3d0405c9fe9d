"""Controls that several pages share: uploads, pasted positions, and the choice of a player."""

from collections.abc import Awaitable, Callable, Iterable
from functools import lru_cache
from itertools import islice
from typing import Generic, TypeVar

from nicegui import events, ui

import zerodojo
from zerodojo.web import shell
from zerodojo.web.library import Library
from zerodojo.web.work import refusals_to, sentence, think

T = TypeVar("T")
OnFault = Callable[["zerodojo.InputError"], None]

_MOST_TEXT_BYTES = 2**20
_MOST_PASTED = 100_000
_MOST_LISTED, _MOST_FAULTS = 200, 1_000
_BUILT_IN = {"shipped": "Shipped model", "untrained": "Untrained network"}


def upload_button(
    label: str,
    most_bytes: int,
    take: Callable[[str, bytes], Awaitable[None]],
    refuse: Callable[[str], object],
) -> None:
    too_large = f"A file is at most {most_bytes // 2**20} MB."

    async def receive(event: events.UploadEventArguments) -> None:
        upload.reset()
        name = event.file.name[:100]
        if event.file.size() > most_bytes:
            refuse(too_large)
            return
        with refusals_to(lambda message: refuse(f"{name}: {message}")):
            await take(name, await event.file.read())

    upload = ui.upload(
        auto_upload=True,
        max_file_size=most_bytes,
        on_upload=receive,
        on_rejected=lambda: refuse(too_large),
    ).classes("unseen")
    upload.on("failed", lambda: refuse("The upload failed."), args=[])
    # A browser opens its file dialog only within the click itself.
    pick = f"() => getElement({upload.id}).$refs.qRef.pickFiles()"
    shell.button(label, "upload", None).on("click", js_handler=pick)


class LoadDialog(Generic[T]):
    """A dialog for pasted text or a file, and a list of the entries that `read` finds in it.

    `take` gets the first entry, and then each one that is chosen.
    """

    def __init__(
        self,
        title: str,
        noun: str,
        example: str,
        read: Callable[[bytes, OnFault], Iterable[T]],
        take: Callable[[T], Awaitable[None]],
        describe: Callable[[T], str] = lambda _: "",
        most_bytes: int = _MOST_TEXT_BYTES,
    ) -> None:
        self._noun, self._read, self._take, self._describe = noun, read, take, describe
        self._entries: list[T] = []
        self._list = ui.select({}, label="From the file", on_change=self._pick)
        self._list.visible = False
        with ui.dialog() as self.dialog, shell.panel(title).classes("dialog"):
            self._pasted = ui.textarea("Paste here").classes("notation")
            self._pasted.props(f"autofocus maxlength={_MOST_PASTED} spellcheck=false")
            ui.label(example).classes("note")
            self._fault = ui.label().classes("fault").props("role=alert")
            with shell.row():
                self._opener = shell.button("Open", "check", self._open_text, main=True)
                upload_button("Upload a file", most_bytes, self._open, self._fault.set_text)
                shell.button("Cancel", "close", self.dialog.close)

    async def _open_text(self) -> None:
        """An empty box is no fault of the player's, so it gets a prompt."""
        if not (text := str(self._pasted.value or "")).strip():
            self._fault.set_text("")
            self._pasted.props["hint"] = "Paste something here, or upload a file."
            self._pasted.run_method("focus")
            return
        self._pasted.props(remove="hint")
        with refusals_to(self._fault.set_text):
            await self._open("", text.encode(errors="replace"))

    async def _open(self, _name: str, data: bytes) -> None:
        faults: list[zerodojo.InputError] = []

        def note(fault: zerodojo.InputError) -> None:
            faults.append(fault)
            if len(faults) > _MOST_FAULTS:
                raise faults[0]

        with shell.busy(self._opener):
            entries = await think(lambda: [*islice(self._read(data, note), _MOST_LISTED + 1)])
        if not entries:
            raise faults[0]
        self._fault.set_text("")
        self.dialog.close()
        if faults:
            skipped = f"Skipped {len(faults):,} faulty. {sentence(str(faults[0]))}"
            ui.notify(skipped, type="warning", multi_line=True, timeout=10_000)
        if len(entries) > _MOST_LISTED:
            ui.notify(f"Only the first {_MOST_LISTED} are listed.", type="warning")
        self._entries = entries = entries[:_MOST_LISTED]
        names = (
            f"{self._noun} {number} of {len(entries)}: {self._describe(entry)}".removesuffix(": ")
            for number, entry in enumerate(entries, 1)
        )
        self._list.value, self._list.visible = None, len(entries) > 1
        self._list.set_options(dict(enumerate(names)), value=0)

    def _pick(self, event: events.ValueChangeEventArguments[int | None]) -> Awaitable[None] | None:
        return None if event.value is None else self._take(self._entries[event.value])


def positions_in(game: str) -> "Callable[[bytes, OnFault], Iterable[zerodojo.Position]]":
    return lambda data, note: zerodojo.read_positions(game, data, on_error=note)


class PlayerSelect(ui.select):
    """A baseline, or any model of this game: the shipped one, an upload or a run's."""

    def __init__(self, library: Library, game: str, label: str) -> None:
        self._library, self._game, self._own = library, game, library.own_games.get(game)
        self._fallback = "rollouts" if self._own else "shipped"
        self._baselines = [self._fallback] if self._own else []
        # A game outlasts the checkpoint that it uses.
        self._load = lru_cache(1)(lambda name: library.load(name, None if self._own else game))
        super().__init__(self._choices({}), label=label, value=self._fallback)

    async def fill(self, wanted: str | None) -> None:
        """By default the shipped model, or for a game that has none, the newest run's."""
        rules = self._own.rules if self._own else await think(zerodojo.make_game, self._game)
        if rules.players > 1:
            own = rules.baseline_names if isinstance(rules, zerodojo.Baselines) else ()
            self._baselines = ["random", "rollouts", *own]
        games, stored = (self._game, *rules.relatives), await think(self._library.models)
        options = self._choices(
            {name: one.label for name, one in stored.items() if one.game in games}
        )
        if wanted and wanted not in options:
            ui.notify("That model is no longer there, so another player is chosen.", type="warning")
        newest = (name for name in options if name.endswith("/model.safetensors") and self._own)
        self.set_options(
            options, value=wanted if wanted in options else next(newest, self._fallback)
        )

    def player(self) -> "str | zerodojo.Model":
        """It may load a model, so call it in a thread."""
        return self._named(self.value)

    def adviser(self) -> "str | zerodojo.Model":
        """Who gives the hints: the chosen model, or in place of a baseline the best at hand."""
        return self._named(self._fallback if self.value in self._baselines else self.value)

    def _named(self, name: str) -> "str | zerodojo.Model":
        return name if name in self._baselines else self._load(name)

    def _choices(self, models: dict[str, str]) -> dict[str, str]:
        baselines = {name: f"Baseline: {name}" for name in self._baselines}
        return models | baselines if self._own else _BUILT_IN | baselines | models
