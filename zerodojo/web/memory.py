"""Lets a game survive a reload of its tab."""

from typing import Any

from nicegui import app


class Memory:
    """Takes over from the tab's previous page, which may still be searching, and so writing.

    A duplicated tab starts from the same value. So replace `kept`; never change it in place.
    """

    def __init__(self, key: str) -> None:
        earlier = app.storage.tab.get(key)
        self.kept: Any = earlier.kept if earlier else None
        app.storage.tab[key] = self
