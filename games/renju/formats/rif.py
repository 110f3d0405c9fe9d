"""RenjuNet's database: XML with tables of players, tournaments and rules, and then the games."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from zerodojo.base.errors import InputError, shown
from zerodojo.games.reading.rows import UnreadFile, Value
from zerodojo.games.reading.xml_values import content_of
from zerodojo.games.renju.notation import USUAL_SIZE

ITEMS = ("game", "move", "player", "tournament", "rule", "opening", "city", "country")
_RESULTS = {"1": "B+", "0": "W+", "0.5": "0"}
_NOTES = {"swap": "Swaps", "alt": "Other fifth moves offered"}
_Tables = dict[str, dict[str, dict[str, Any]]]


def games_in(elements: Iterable[Value]) -> Iterator[Value]:
    """Each as the object that JSON would have."""
    tables: _Tables = defaultdict(dict)
    for line, item in elements:
        ((tag, element),) = item.items()
        if tag == "game":
            yield Value(line, _game_of(element if isinstance(element, dict) else {}, tables))
        elif tag == "move" or tag not in (*ITEMS, "database", "games"):
            advice = "give RenjuNet's RIF database, or save the game as SGF"
            raise UnreadFile(f"is XML with {shown(tag)} outside of any game; {advice}")
        elif isinstance(element, dict):
            tables[tag][str(element.get("id"))] = element


def _game_of(game: dict[str, Any], tables: _Tables) -> dict[str, Any] | InputError:
    if not isinstance(moves := content_of(game.get("move")), str):
        return InputError("a game of a RIF database has one <move>, which lists all of its moves")

    def row(table: str, key: str) -> dict[str, Any]:
        return tables[table].get(str(game.get(key)), {})

    def name(colour: str) -> str:
        return " ".join(str(row("player", colour).get(part, "")) for part in ("name", "surname"))

    tournament = row("tournament", "tournament")
    notes = [f"{words}: {game[key]}" for key, words in _NOTES.items() if game.get(key)]
    return {
        "moves": moves,
        "size": USUAL_SIZE,
        "black_player": name("black"),
        "white_player": name("white"),
        "result": _RESULTS.get(str(game.get("bresult")), game.get("bresult")),
        "event": tournament.get("name"),
        "date": tournament.get("start") or tournament.get("year"),
        "place": tables["city"].get(str(tournament.get("city")), {}).get("name"),
        "round": game.get("round"),
        "rule": row("rule", "rule").get("name"),
        "opening": row("opening", "opening").get("name"),
        "source": game.get("id") and f"RenjuNet game {game['id']}",
        "about": "\n".join([*notes, str(game.get("info", ""))]),
    }
