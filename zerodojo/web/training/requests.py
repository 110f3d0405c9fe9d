"""Turns what a form says into a job's request. Every name in it is looked up, and is no path."""

from collections.abc import Sequence
from math import comb
from typing import Any, NamedTuple

import zerodojo
from zerodojo.base.errors import InputError
from zerodojo.web.catalog import GAMES
from zerodojo.web.library import Library, game_of
from zerodojo.web.training.jobs import JobRequest

MOST_PLAYERS, MOST_GAMES_A_PAIR, MOST_GAMES, MOST_SIMULATIONS = 12, 1_000, 20_000, 3_000
_NOT_SERVED = (
    "The app runs the code of a game only if it was started with it: zerodojo serve --game FILE.py"
)


class Choices(NamedTuple):
    """What the forms of one run may name, each with its label."""

    rivals: dict[str, str]
    players: dict[str, str]
    """Empty for a game of one player."""
    models: dict[str, str]
    refusal: str = ""
    """Why its models cannot be used here, if they cannot."""


class Requests:
    """Its methods read the disk and load the API, so pages call them through `think`."""

    def __init__(self, library: Library, name: str) -> None:
        self._library, self._name = library, name

    def choices(self) -> Choices:
        library, run = self._library, self._library.run(self._name)
        game = game_of(run)
        stored = {name: one.label for name, one in library.models().items() if one.game == game}
        having = (name for name in library.runs() if f"{name}/model.safetensors" in stored)
        rivals = {name: name for name in having if name != self._name}
        models = {name: one.label for name, one in library.models_of(self._name, run).items()}
        if not library.has_page(game):
            return Choices(rivals, {}, models, _NOT_SERVED)
        own = library.own_games.get(game)
        rules = own.rules if own else zerodojo.make_game(game)
        if rules.players == 1:
            return Choices(rivals, {}, models)
        extra = rules.baseline_names if isinstance(rules, zerodojo.Baselines) else ()
        baselines = {name: f"Baseline: {name}" for name in ("random", "rollouts", *extra)}
        shipped = {"shipped": "Shipped model"} if game in GAMES else {}
        return Choices(rivals, models | stored | shipped | baselines, models)

    def compare(self, rivals: Sequence[str], games: Any, simulations: Any) -> JobRequest:
        choices = self.choices()
        _require_among(rivals, choices.rivals, 1, MOST_PLAYERS - 1, "other runs")
        runs = {str(self._library.sealed_run(name).path): name for name in (self._name, *rivals)}
        options: dict[str, Any] = {"runs": list(runs), "games": 0}
        if not choices.refusal:
            options |= _budget(games, simulations, len(runs)) | {"game": self._game()["game"]}
        return JobRequest("compare", options, runs)

    def tournament(self, players: Sequence[str] | None, games: Any, simulations: Any) -> JobRequest:
        """With no `players`, of the run's own checkpoints."""
        library, labels = self._library, self.choices().players
        options, run = self._game(), library.sealed_run(self._name)
        if players is None:
            options |= _budget(games, simulations, MOST_PLAYERS) | {"entrants": [str(run.path)]}
            return JobRequest("tournament", options, {f"{run.path}/": ""})
        _require_among(players, labels, 2, MOST_PLAYERS, "players")
        stored = library.models()
        entrants = {str(stored[one].path) if one in stored else one: one for one in players}
        options |= _budget(games, simulations, len(entrants)) | {"entrants": list(entrants)}
        named = {path: labels[name] for path, name in entrants.items() if name in stored}
        return JobRequest("tournament", options, named)

    def export(self, model: str | None) -> JobRequest:
        _require_among([model] if model else [], self.choices().models, 1, 1, "model")
        path = str(self._library.stored(str(model)).path)
        return JobRequest("export", self._game() | {"model": path}, {path: str(model)})

    def _game(self) -> dict[str, Any]:
        run = self._library.run(self._name)
        if own := self._library.own_games.get(game := game_of(run)):
            return {"game": own.source}
        if game not in GAMES:
            raise InputError(_NOT_SERVED)
        settings = run.config["game"]
        return {"game": game} | {key: settings.get(key) for key in ("size", "rule", "players")}


def _require_among(
    names: Sequence[str], known: dict[str, str], fewest: int, most: int, what: str
) -> None:
    if not fewest <= len(names) <= most:
        raise InputError(f"choose {fewest} to {most} {what}" if most > 1 else f"choose a {what}")
    if gone := [name for name in names if name not in known]:
        raise InputError(f"{gone[0][:80]!r} is no longer there")


def _budget(games: Any, simulations: Any, players: int) -> dict[str, int]:
    """Simulations that are left out are the command's default."""
    budget = {"games": _whole("games a pair", games, 1, MOST_GAMES_A_PAIR)}
    if (total := budget["games"] * comb(players, 2)) > MOST_GAMES:
        raise InputError(f"that could be {total:,} games, and the app plays at most {MOST_GAMES:,}")
    if simulations is not None:
        budget["simulations"] = _whole("simulations", simulations, 0, MOST_SIMULATIONS)
    return budget


def _whole(what: str, value: Any, least: int, most: int) -> int:
    if not isinstance(value, int | float) or not least <= value <= most or value % 1:
        raise InputError(f"{what} must be a whole number from {least} to {most:,}")
    return int(value)
