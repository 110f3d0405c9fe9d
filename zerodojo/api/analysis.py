"""`analyze`: what a player makes of positions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np

from zerodojo.actors.model_player import Budget
from zerodojo.actors.players import FixedPlayer, Player
from zerodojo.actors.search.result import SearchResult
from zerodojo.actors.search.sampled import SampledSearch
from zerodojo.api.advice import advice_on
from zerodojo.api.models import GameName, game_for
from zerodojo.api.options import option
from zerodojo.api.players import Who, budget_of, load_player, model_of
from zerodojo.api.positions import Position, Positions, entries_of, one_entry
from zerodojo.api.reading import BATCH, Entry, OnError, in_batches
from zerodojo.base.checks import check_range
from zerodojo.base.consent import takes_consent
from zerodojo.games.chance import awaits_chance, is_over
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.notation import notation_of
from zerodojo.games.points import typical_points
from zerodojo.games.powers import Alternatives, CandidateMoves, Scorings

_LEAST_WEIGHT = 0.0005


@dataclass(frozen=True)
class Analysis:
    best: Any = None
    """In the game's notation; None when the game is over, or chance is to move."""
    value: float | None = None
    """For the player to move: -1 to 1, or the points to come. None where there is no opinion."""
    line: list[str] = field(default_factory=list)
    """The play that the search expects. Empty where moves have no names of their own."""
    policy: dict[str, float] = field(default_factory=dict)
    """Each move's share of the search, the largest first."""
    details: dict[str, Any] = field(default_factory=dict)
    """What the game adds, such as forbidden points."""
    line_number: int = field(default=1, compare=False)
    """Where the position was in the input."""


@takes_consent
def analyze(
    game: GameName,
    position: str | Position,
    *,
    player: Who = "shipped",
    simulations: int | None = None,
    seconds: float | None = None,
    size: int | None = None,
    rule: str | None = None,
    seed: int = 0,
    trust: bool = False,
) -> Analysis:
    """What a player makes of one position, by default in 200 simulations."""
    entry = one_entry(game_for(game, model_of(player), size=size, rule=rule), position)
    if entry.error:
        raise entry.error
    agent = _player(entry.game, player, budget_of(simulations, seconds), seed, one_game=True)
    return next(_analyses(agent, [entry]))


@takes_consent
def analyze_all(
    game: GameName,
    positions: Positions,
    *,
    player: Who = "shipped",
    simulations: int | None = None,
    seconds: float | None = None,
    size: int | None = None,
    rule: str | None = None,
    seed: int = 0,
    on_error: OnError = None,
    trust: bool = False,
) -> Iterator[Analysis]:
    """`analyze` for many positions, in order. They are searched in batches, which is far faster."""
    rules = game_for(game, model_of(player), size=size, rule=rule)
    budget = budget_of(simulations, seconds)
    agent_for = cache(lambda sized: _player(sized, player, budget, seed))
    for batch in in_batches(entries_of(rules, positions), 1 if seconds else BATCH, on_error):
        yield from _analyses(agent_for(batch[0].game), batch)


def _player(game: Game, who: Who, budget: Budget, seed: int, one_game: bool = False) -> Player:
    check_range(option("seed"), seed, 0)
    return load_player(game, who, budget, np.random.default_rng([seed]), one_game, explain=True)


def _analyses(player: Player, entries: Sequence[Entry]) -> Iterator[Analysis]:
    game = entries[0].game
    states = np.stack([entry.state for entry in entries if entry.state is not None])
    by_chance = awaits_chance(game, states)
    going = ~by_chance & ~is_over(game, states)
    choices = player.choose(states[going]) if going.any() else None
    advice = []
    if choices and isinstance(game, Alternatives):
        advice = advice_on(game, player, states[going], choices)
    if choices and isinstance(game, Scorings) and isinstance(player, FixedPlayer):
        assert isinstance(player.search, SampledSearch)
        choices = replace(choices, values=_within_one(player.search.game, choices))
    for index, (entry, row) in enumerate(zip(entries, np.cumsum(going) - 1, strict=True)):
        opinion = _opinion(game, choices, int(row)) if choices and going[index] else {}
        details = notation_of(game).annotations(states[index])
        if advice and going[index]:
            details = details | advice[row]
        if by_chance[index]:
            details = details | {"chances": Position(game, states[index]).chances}
        yield Analysis(**opinion, details=details, line_number=entry.line)


def _within_one(game: Game, choices: SearchResult) -> Array:
    """A game's `value` keeps its range when it is played for points. A win on the spot is 1."""
    if not (unit := typical_points(game)):
        return choices.values
    _, rewards, done = game.step(choices.states, choices.moves)
    paid = rewards[np.arange(len(done)), game.to_move(choices.states)]
    return np.where(done, np.sign(paid), np.tanh(choices.values / unit))


def _opinion(game: Game, choices: SearchResult, row: int) -> dict[str, Any]:
    move, value, notation = int(choices.moves[row]), float(choices.values[row]), notation_of(game)
    opinion = {
        "best": notation.move_record(choices.states[row], move),
        "value": None if np.isnan(value) else round(value, 4),
    }
    if not isinstance(game, CandidateMoves):
        shares = zip(choices.policy_weights[row].tolist(), choices.policy_moves[row], strict=True)
        names = partial(notation.line_names, choices.states[row])
        opinion["line"] = names(choices.lines.get(row) or [move])
        opinion["policy"] = {
            names([int(one)])[0]: round(weight, 3)
            for weight, one in sorted(shares, reverse=True)
            if one != NO_MOVE and weight >= _LEAST_WEIGHT
        }
    return opinion
