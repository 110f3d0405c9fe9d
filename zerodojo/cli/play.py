"""`play`: a game in the terminal, against a player or, for a puzzle, with its hints."""

import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zerodojo.actors.players import Player
from zerodojo.api.saving import check_record_path, save_records
from zerodojo.base.errors import InputError
from zerodojo.games.game import Array, Game, level_number
from zerodojo.models import Budget, load_player


def play(
    game: Game,
    player_name: str | None,
    budget: Budget,
    second: bool,
    level_name: str | None,
    seed: int | None,
    save: Path | None,
) -> None:
    # The lower levels of a game with an opponent are for training; its real rules are the last.
    level = level_number(game, level_name or (1 if game.players == 1 else game.levels), "--level")
    if second and game.players == 1:
        raise InputError(f"--second needs an opponent, and {game.name} has one player")
    check_record_path(game, save)
    rng = np.random.default_rng(seed)
    seeds = [int(rng.integers(2**32))]
    agent = load_player(game, player_name, budget.simulations, seeds, True, seconds=budget.seconds)
    start = game.reset(level, 1, rng)
    table = _Table(game, agent, int(second), start)
    try:
        table.run()
    finally:
        if save and table.now.moves:
            save_records(game, save, [(start[0], table.now.moves)])


class _Moment(NamedTuple):
    state: Array
    returns: Array
    moves: tuple[int, ...] = ()
    done: bool = False


class _Table:
    def __init__(self, game: Game, agent: Player, seat: int, start: Array) -> None:
        self._game, self._agent, self._seat = game, agent, seat
        self.now = _Moment(start, np.zeros(game.players))
        self._turns: list[_Moment] = []

    def run(self) -> None:
        game = self._game
        print(f"Type {game.move_example(self.now.state[0])}, or hint, undo or quit.")
        while not self.now.done:
            if game.to_move(self.now.state)[0] != self._seat:
                state, move = self._agents_move()
                print(f"zerodojo plays {game.move_text(state, move)}")
                self._play(state, move)
                continue
            print(f"\n{self._picture()}")
            if not self._take_turn():
                return
        own, others = self.now.returns[self._seat], np.delete(self.now.returns, self._seat)
        if game.players == 1:
            verdict = "Solved." if own > 0 else "A dead end."
        else:
            verdict = ("You lose.", "A draw.", "You win.")[int(np.sign(own - others.max())) + 1]
        print(f"\n{self._picture()}\n{verdict}")

    def _picture(self) -> str:
        game, state = self._game, self.now.state
        state = game.seen_by(state, np.array([self._seat])) if game.hides_things else state
        return game.draw(state[0])

    def _take_turn(self) -> bool:
        """Ask until the position changes. False if the person leaves."""
        while True:
            print("> ", end="", flush=True)
            line = sys.stdin.readline()
            text = line.strip()
            if not line or text.lower() in ("q", "quit", "exit"):
                return False
            if text.lower() == "hint":
                print(f"Try {self._game.move_text(*self._agents_move())}")
            elif text.lower() == "undo" and not self._turns:
                print("There is nothing to undo.")
            elif text.lower() == "undo":
                self.now = self._turns.pop()
                return True
            elif text:
                try:
                    state, move = self._game.enter_move(self.now.state[0], text)
                except InputError as error:
                    print(f"{error}.")
                    continue
                self._turns.append(self.now)
                self._play(state, move)
                return True

    def _agents_move(self) -> tuple[Array, int]:
        choices = self._agent.choose(self.now.state)
        return choices.states[0], int(choices.moves[0])

    def _play(self, state: Array, move: int) -> None:
        after, rewards, done = self._game.step(state[None], np.array([move]))
        self.now = _Moment(after, self.now.returns + rewards[0], (*self.now.moves, move), done[0])
