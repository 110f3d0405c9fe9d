"""`analyze`: what a player makes of positions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from zerodojo.actors.inference.chooser import legal_policy
from zerodojo.actors.play.evaluator import Evaluator
from zerodojo.actors.play.players import Player, SearchPlayer, TreePlayer
from zerodojo.actors.search.determinization import DeterminizedSearch
from zerodojo.actors.search.interface import SearchResult
from zerodojo.api.models import game_for
from zerodojo.api.players import Who, budget_of, load_player, model_of, seeded
from zerodojo.api.positions import GameName, Position, Positions, entries_of, one_entry
from zerodojo.api.reading import BATCH, Entry, OnError, in_batches
from zerodojo.games.game import NO_MOVE, Array, Game
from zerodojo.games.play.chance import awaits_chance, is_over
from zerodojo.games.play.points import typical_points
from zerodojo.games.powers import Alternatives, CandidateMoves, Scorings
from zerodojo.games.powers.notation import notation_of

BEST = "best"
_LEAST_WEIGHT, _DEALS = 0.0005, 64


class Alternative(NamedTuple):
    state: Array
    move: int
    points: float | None
    """On average, where the player can tell."""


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
    visits: dict[str, int] = field(default_factory=dict)
    """Each legal move's simulations, the most first. Empty where `policy` is, or with no search."""
    q: dict[str, float] = field(default_factory=dict)
    """Each tried move's mean value, for the player to move."""
    prior: dict[str, float] = field(default_factory=dict)
    """Each legal move's probability by the network alone."""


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
    budget, rng = budget_of(simulations, seconds), seeded(seed)
    agent = load_player(entry.game, player, budget, rng, one_game=True)
    return next(_analyses(agent, [entry], rng))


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
    budget, rng = budget_of(simulations, seconds), seeded(seed)
    agent_for = cache(lambda sized: load_player(sized, player, budget, rng))
    for batch in in_batches(entries_of(rules, positions), 1 if seconds else BATCH, on_error):
        yield from _analyses(agent_for(batch[0].game), batch, rng)
        if isinstance(player, Evaluator):
            agent_for.cache_clear()  # The caller may have changed its weights meanwhile.


def _analyses(player: Player, entries: Sequence[Entry], rng: Generator) -> Iterator[Analysis]:
    game = entries[0].game
    states = np.stack([entry.state for entry in entries if entry.state is not None])
    by_chance = awaits_chance(game, states)
    going = ~by_chance & ~is_over(game, states)
    if isinstance(player, TreePlayer):
        player.explain = True
    decided = player.decisions(game, states[going], rng) if going.any() else None
    advice, searched = [], []
    if decided and decided.visits is not None and not isinstance(game, CandidateMoves):
        searched = [*_root_moves(game, player, decided)]
    if decided and isinstance(game, Alternatives):
        advice = alternatives(game, player, states[going], decided)
    if decided and isinstance(game, Scorings) and (search := _determinized(player)):
        decided = replace(decided, values=_within_one(search.game, decided))
    for index, (entry, row) in enumerate(zip(entries, np.cumsum(going) - 1, strict=True)):
        opinion = _opinion(game, decided, int(row)) if decided and going[index] else {}
        opinion |= searched[row] if searched and going[index] else {}
        details = notation_of(game).annotations(states[index])
        if isinstance(game, Alternatives) and going[index]:
            details = details | _advice(game, advice[row])
        if by_chance[index]:
            details = details | {"chances": Position(game, states[index]).chances}
        yield Analysis(**opinion, details=details, line_number=entry.line)


def _root_moves(game: Game, player: Any, decided: Any) -> Iterator[dict[str, Any]]:
    """The tree's own priors are softened, and leave out the moves that were pruned."""
    legal, notation = game.legal(decided.states), notation_of(game)
    priors = legal_policy(player.search.evaluate(decided.states)[0].astype(float), legal)
    for row, state in enumerate(decided.states):
        moves = np.lexsort((-priors[row], -decided.visits[row]))
        moves = moves[legal[row, moves]]
        names = [notation.line_names(state, [move])[0] for move in moves.tolist()]
        q = zip(names, decided.q[row, moves].astype(float).round(4).tolist(), strict=True)
        yield {
            "visits": dict(zip(names, decided.visits[row, moves].tolist(), strict=True)),
            "q": {name: value for name, value in q if not math.isnan(value)},
            "prior": dict(zip(names, priors[row, moves].round(6).tolist(), strict=True)),
        }


def alternatives(
    game: Alternatives, player: Player, states: Array, decided: SearchResult
) -> list[dict[str, Alternative]]:
    """For each state, the player's move and the game's alternatives to it, by name."""
    moves = {BEST: (decided.states, decided.moves)} | game.alternatives(states)
    points = [[None] * len(states)] * len(moves)
    if (search := _determinized(player)) and typical_points(search.game):
        points = np.array(search.expected(decided, moves.values(), _DEALS), float).round(1).tolist()
    columns = [
        map(Alternative, starts, numbers.tolist(), worths)
        for (starts, numbers), worths in zip(moves.values(), points, strict=True)
    ]
    return [dict(zip(moves, row, strict=True)) for row in zip(*columns, strict=True)]


def _advice(game: Alternatives, ways: dict[str, Alternative]) -> dict[str, Any]:
    """The alternatives by name, and each choice's `steps` and expected `points`."""
    record = notation_of(game).move_record
    others = {name: record(way.state, way.move) for name, way in ways.items() if name != BEST}
    steps = {name: game.move_steps(way.state, way.move) for name, way in ways.items()}
    return others | {"points": {name: way.points for name, way in ways.items()}, "steps": steps}


def _determinized(player: Player) -> DeterminizedSearch | None:
    search = player.search if isinstance(player, SearchPlayer) else None
    return search if isinstance(search, DeterminizedSearch) else None


def _within_one(game: Game, decided: SearchResult) -> Array:
    """A game's `value` keeps its range when it is played for points. A win on the spot is 1."""
    if not (unit := typical_points(game)):
        return decided.values
    _, rewards, done = game.step(decided.states, decided.moves)
    paid = rewards[np.arange(len(done)), game.to_move(decided.states)]
    return np.where(done, np.sign(paid), np.tanh(decided.values / unit))


def _opinion(game: Game, decided: SearchResult, row: int) -> dict[str, Any]:
    move, value, notation = int(decided.moves[row]), float(decided.values[row]), notation_of(game)
    opinion = {
        "best": notation.move_record(decided.states[row], move),
        "value": None if np.isnan(value) else round(value, 4),
    }
    if not isinstance(game, CandidateMoves):
        shares = zip(decided.policy_weights[row].tolist(), decided.policy_moves[row], strict=True)
        names = partial(notation.line_names, decided.states[row])
        opinion["line"] = names(decided.lines.get(row) or [move])
        opinion["policy"] = {
            names([int(one)])[0]: round(weight, 3)
            for weight, one in sorted(shares, reverse=True)
            if one != NO_MOVE and weight >= _LEAST_WEIGHT
        }
    return opinion
