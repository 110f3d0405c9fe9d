"""`play`: a game against a person, who sends one move at a time."""

from pathlib import Path

import numpy as np

from zerodojo.actors.inference.ownership import Scorer
from zerodojo.actors.search.interface import SearchResult
from zerodojo.api import option, scoring
from zerodojo.api.analysis import BEST, alternatives
from zerodojo.api.models import Model, game_for, stored_model
from zerodojo.api.opening_rules import RuledOpening, start_opening
from zerodojo.api.players import (
    Who,
    budget_of,
    load_negotiator,
    load_player,
    model_of,
    seeded,
    side_of,
)
from zerodojo.api.positions import GameName, Position, level_to_play
from zerodojo.api.saving import check_record_path, save_records
from zerodojo.base.errors import InputError, shown
from zerodojo.games.game import Array, Game
from zerodojo.games.play.opening_rules import COLOURS, SWAP2
from zerodojo.games.play.points import can_be_solved, typical_points
from zerodojo.games.powers import Alternatives, ImperfectInformation
from zerodojo.games.powers.notation import notation_of
from zerodojo.games.powers.territory import HANDICAP_KOMI, Count, Territory
from zerodojo.games.powers.trees import PASS

_SIMULATIONS = 600


class Table:
    """A person's game against a player. In a puzzle the player only gives hints.

    Under an `opening_rule` the game starts with an `opening`, and `seat` follows the swaps.
    """

    def __init__(
        self,
        game: GameName,
        *,
        player: Who = "shipped",
        simulations: int | None = None,
        seconds: float | None = None,
        second: bool = False,
        level: str | None = None,
        size: int | None = None,
        rule: str | None = None,
        opening_rule: str | None = None,
        players: int | None = None,
        komi: float | None = None,
        handicap: int | None = None,
        save: Path | None = None,
        seed: int | None = None,
    ) -> None:
        options = {"size": size, "rule": rule, "players": players, "komi": komi}
        self.game = rules = game_for(game, model_of(player), **options)
        self._handicapped = _with_handicap(rules, handicap, komi) if handicap else None
        budget = budget_of(simulations, seconds, default=_SIMULATIONS)
        number = level_to_play(rules, level)
        if second and rules.players == 1:
            raise InputError(
                f"{option('second')} needs an opponent, and {rules.name} has one player"
            )
        check_record_path(rules, save)
        self._first = None if opening_rule is None else start_opening(rules, opening_rule)
        self._rng = seeded(seed)
        self._own_rng = rng = np.random.default_rng([int(self._rng.integers(2**32))])
        side, self._scorer = side_of(rules, player, budget), None
        self._player = load_player(rules, *side, rng, one_game=True)
        if isinstance(rules, Territory):
            is_trained = isinstance(own := side.player, Model) and own.info.get("steps")
            self._scorer = Scorer(
                rules, stored_model(rules, model_of(own) if is_trained else "shipped")
            )
        if self._first:
            self._negotiator = load_negotiator(rules, player, budget, rng, self._player)
        self._notation, self._save = notation_of(rules), save
        self._turns = list[tuple[Position, RuledOpening | None]]()
        self._level, self._earlier_points = number, np.zeros(rules.players)
        self._first_seat = int(second)
        self._start_round()

    def next_round(self) -> None:
        """Everyone moves one seat on, so that the next player starts."""
        self.close()
        self._earlier_points = self.totals
        self._first_seat = (self._first_seat - 1) % self.game.players
        self._start_round()

    def _start_round(self) -> None:
        start = self.game.reset(self._level, 1, self._rng)[0]
        self.position = Position(
            self.game, start if self._handicapped is None else self._handicapped
        )
        self._opening = self._first
        self._turns.clear()

    @property
    def seat(self) -> int:
        """The person's."""
        return self._first_seat ^ self._opening.black if self._opening else self._first_seat

    @property
    def opening(self) -> RuledOpening | None:
        """While it lasts."""
        return self._opening if self._opening and not self._opening.done else None

    @property
    def is_own_turn(self) -> bool:
        if self.opening:
            return self.opening.actor == self._first_seat
        return self.position.to_move == self.seat

    @property
    def colour(self) -> str:
        """The person's, under an opening rule."""
        return COLOURS[self.seat].title()

    @property
    def totals(self) -> Array:
        """The returns of all rounds so far: the person's, and then the others' in turn."""
        return self._earlier_points + np.roll(self._returns, -self.seat)

    @property
    def _count(self) -> Count | None:
        """Of a finished game of `Territory`, in which a person leaves dead stones on the board."""
        position = self.position
        return self._scorer.count(position._state) if self._scorer and position.over else None

    @property
    def _returns(self) -> Array:
        count = self._count
        return np.sign([count.lead, 0 - count.lead]) if count else self.position._returns

    @property
    def example(self) -> str:
        return self._notation.move_example(self.position._state)

    @property
    def picture(self) -> str:
        """What the person may see."""
        states = self.position._state[None]
        if isinstance(self.game, ImperfectInformation):
            states = self.game.seen_by(states, np.array([self.seat]))
        return self._notation.draw(states[0])

    @property
    def verdict(self) -> str:
        """How the game has ended for the person."""
        game, points = self.game, self._returns
        parts = [f"You scored {points[self.seat]:,g}."] if typical_points(game) else []
        if count := self._count:
            black = int((count.owners == 1).sum())
            parts += [f"Dead stones: {' '.join(count.dead)}."] if count.dead else []
            parts.append(f"Black has {black} points, and White {black - count.lead:g} with komi.")
        if game.players > 1:
            lead = points[self.seat] - np.delete(points, self.seat).max()
            parts.append("You win." if lead > 0 else "You lose." if lead else "A draw.")
        elif can_be_solved(game):
            failure = "Not solved." if parts else "A dead end."
            parts.append(failure if self.position.winner is None else "Solved.")
        return "\n".join(parts)

    def throw(self) -> str:
        """Chance moves."""
        self.position = self.position.throw(self._rng)
        return self.position.last_move

    def enter(self, text: str) -> None:
        """In an opening, several actions in a row may come at once: all are taken, or none."""
        before = self.position, self._opening
        if opening := self.opening:
            for word in text.replace(",", " ").split() or [text]:
                if opening.done or opening.actor != self._first_seat:
                    raise InputError(f"{shown(word)} is one too many for this turn")
                opening = opening.act(word)
            self.position, self._opening = opening.position, opening
        else:
            after, agreed = self.position.play(text), self._opening
            is_sixth = agreed and agreed.rule != SWAP2 and agreed.position is self.position
            if is_sixth and after._number == PASS:
                raise InputError("the sixth stone is part of the opening, so there is no pass yet")
            self.position = after
        self._turns.append(before)

    def undo(self) -> None:
        if not self._turns:
            raise InputError("There is nothing to undo")
        self.position, self._opening = self._turns.pop()

    def hint(self) -> str:
        if self.opening:
            return self._negotiator.action(self.opening.negotiation)
        game, states, name = self.game, self.position._state[None], self._notation.move_text
        decided = self._decide()
        if not isinstance(game, Alternatives):
            return name(decided.states[0], int(decided.moves[0]))
        (ways,) = alternatives(game, self._player, states, decided)
        return "; ".join(
            f"{title}: " * (title != BEST)
            + name(state, move)
            + ("" if points is None else f" ({points:+.0f} points on average)")
            for title, (state, move, points) in ways.items()
            if title == BEST or name(state, move) != name(*ways[BEST][:2])
        )

    def negotiate(self) -> str:
        """The player acts in the opening. Gives what it did, in words that follow its name."""
        assert self.opening is not None
        self._opening = opening = self.opening.act(self.hint())
        self.position = opening.position
        return opening.log[-1][1]

    def reply(self) -> str:
        """The player moves."""
        decided = self._decide()
        state, move = decided.states[0], int(decided.moves[0])
        self.position = self.position._after(state, move, self._notation.move_record(state, move))
        return self._notation.move_text(state, move)

    def _decide(self) -> SearchResult:
        game, position = self.game, self.position
        states, scorer = position._state[None], self._scorer
        if not (scorer and isinstance(game, Territory)):
            return self._player.decisions(game, states, self._own_rng)
        if scorer.should_pass(position._state, position._number == game.pass_move):
            return SearchResult.plain(states, np.array([game.pass_move]))
        resumed = scoring.played_on(position)._state[None]
        return SearchResult.plain(
            states, self._player.decisions(game, resumed, self._own_rng).moves
        )

    def close(self) -> None:
        start, moves = self.position._start_and_moves()
        if self._save and moves:
            facts = [{"result": count.result}] if (count := self._count) else []
            save_records(self.game, self._save, [(start, moves)], facts)


def _with_handicap(game: Game, stones: int, komi: float | None) -> Array:
    if not isinstance(game, Territory):
        raise InputError(f"{game.name} has no handicap")
    start = game.set_up(game.handicap_points(stones), [], 1)
    return game.with_komi(start, HANDICAP_KOMI if komi is None else komi)
