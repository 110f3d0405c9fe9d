"""The tiles as a person has arranged them, whether or not that is allowed yet."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from nicegui import events, ui

import zerodojo

JOKER, COLOURS, TOP = "j", "kbor", 13
BOX = (*(f"{colour}{number}" for colour in COLOURS for number in range(1, TOP + 1)), JOKER)
_COPIES = 2
_COLOUR_NAMES = dict(zip(COLOURS, ("black", "blue", "orange", "red"), strict=True))
Place = str | int
"""`rack`, `box`, `new` for a set that is not there yet, or the index of a set."""


class Tile(NamedTuple):
    name: str
    is_new: bool = False
    """On the table since this turn."""

    @property
    def number(self) -> int:
        return TOP + 1 if self.name == JOKER else int(self.name[1:])

    @property
    def colour(self) -> int:
        return (COLOURS + JOKER).index(self.name[0])


@dataclass(frozen=True)
class TileLayout:
    rack: tuple[Tile, ...] = ()
    table: tuple[tuple[Tile, ...], ...] = ()
    recent: tuple[str, ...] = ()
    """What the others have just played, to be pointed out until a tile is moved."""

    @classmethod
    def of(
        cls, rack: Iterable[str], table: Iterable[Iterable[str]], played: Iterable[str] = ()
    ) -> "TileLayout":
        """The tiles `played` are on the table already, and are marked as new."""
        sets, new = [list(names) for names in table], Counter(played)
        marked = []
        # Of two equal tiles, the later set's is likelier to be the new one.
        for names in reversed(sets):
            tiles = []
            for name in names:
                tiles.append(Tile(name, new[name] > 0))
                new[name] -= 1
            marked.append(_arranged(tiles))
        return cls(tuple(map(Tile, rack)), tuple(reversed(marked)))

    @classmethod
    def after(cls, rack: Iterable[str], turn: dict[str, Any]) -> "TileLayout":
        left = Counter(rack) - Counter(turn["play"])
        return cls.of(left.elements(), turn["table"], turn["play"])

    @property
    def rack_names(self) -> list[str]:
        return [tile.name for tile in self.rack]

    @property
    def turn(self) -> dict[str, Any]:
        """As `Position.play` takes it."""
        play = [tile.name for tiles in self.table for tile in tiles if tile.is_new]
        return {"play": play, "table": [[tile.name for tile in tiles] for tiles in self.table]}

    def sorted(self, by_colour: bool) -> "TileLayout":
        order = (lambda t: (t.colour, t.number)) if by_colour else (lambda t: (t.number, t.colour))
        return replace(self, rack=tuple(sorted(self.rack, key=order)))

    def move(
        self, sources: Sequence[tuple[Place, int]], target: Place, freely: bool
    ) -> "TileLayout":
        """Only when moving `freely` is there a box, and may any tile leave the table."""
        places: dict[Place, list[Tile]] = {"rack": list(self.rack)}
        places.update(enumerate(map(list, self.table)))
        places["new"] = []
        if freely:
            places["box"] = list(map(Tile, BOX))
        chosen = sorted({(place, index) for place, index in sources}, key=lambda one: -one[1])
        if target not in places or any(i not in range(len(places.get(p, ()))) for p, i in chosen):
            raise zerodojo.InputError("those tiles have moved; try again")
        lifted = [(place, places[place].pop(index)) for place, index in chosen]
        for place, tile in reversed(lifted):
            is_new = not freely and (place == "rack" or tile.is_new)
            if target == "rack" and not (is_new or freely):
                raise zerodojo.InputError("a tile that was on the table must stay there")
            places[target].append(Tile(tile.name, is_new and target != "rack"))
        places.pop("box", None)
        counts = Counter(tile.name for tiles in places.values() for tile in tiles)
        if max(counts.values(), default=0) > _COPIES:
            raise zerodojo.InputError(f"there are only {_COPIES} of each tile")
        rack = tuple(places.pop("rack"))
        return TileLayout(rack, tuple(_arranged(tiles) for tiles in places.values() if tiles))


class TileBoard(ui.element, component="tile_board.js", dependencies=["../static/gestures.js"]):
    """The layout on the page. With `has_box`, any tile can be taken out of the box, or put back."""

    def __init__(self, has_box: bool = False) -> None:
        super().__init__()
        self.props["box"] = list(BOX) if has_box else []

    def show(self, layout: TileLayout, editable: bool) -> None:
        if layout.recent:
            layout = TileLayout.of(layout.rack_names, layout.turn["table"], layout.recent)
        rack, *table = (
            [tile._asdict() for tile in tiles] for tiles in (layout.rack, *layout.table)
        )
        self.props.update(rack=rack, table=table, editable=editable)

    def moved(self, layout: TileLayout, event: events.GenericEventArguments) -> TileLayout:
        return layout.move(event.args["sources"], event.args["target"], bool(self.props["box"]))


def in_words(names: Iterable[str]) -> str:
    return ", ".join(
        "a joker" if name == JOKER else f"{_COLOUR_NAMES[name[0]]} {name[1:]}" for name in names
    )


def _arranged(tiles: Iterable[Tile]) -> tuple[Tile, ...]:
    """In order, with jokers in the gaps of a run, and else wherever it has room for them."""
    ordered = sorted(tiles, key=lambda tile: (tile.number, tile.colour))
    jokers, row = [tile for tile in ordered if tile.name == JOKER], list[Tile]()
    last = None
    for tile in ordered[: len(ordered) - len(jokers)]:
        for _ in range(min(len(jokers), tile.number - last - 1) if last else 0):
            row.append(jokers.pop())
        row.append(tile)
        last = tile.number
    room = TOP - (last or 0)
    return (*jokers[room:], *row, *jokers[:room])
