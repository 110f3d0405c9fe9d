"""Lets a game survive a reload of its tab."""

from dataclasses import dataclass
from typing import Any

from nicegui import app

Memory = dict[str, Any]
"""What a page keeps. A duplicated tab starts from the same values, so never change one in place."""


@dataclass
class _Holder:
    """NiceGUI would store a copy of a plain dict."""

    memory: Memory


def recall(page: str, memory: Memory) -> None:
    """Take over from the tab's previous page, which may still be searching, and so writing."""
    if earlier := app.storage.tab.get(page):
        memory.update(earlier.memory)
    app.storage.tab[page] = _Holder(memory)
