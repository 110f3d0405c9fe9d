"""`play`: a game in the terminal, against a player or, for a puzzle, with its hints."""

import sys

import numpy as np

from actors.players import Player
from games.errors import InputError
from games.game import Array, Game, level_number
from games.registry import make_game
from zerodojo.models import load_player


def play(
    name: str,
    size: int | None,
    player_name: str | None,
    simulations: int,
    second: bool,
    level_name: str,
    seed: int | None,
) -> None:
    game = make_game(name, size)
    level = level_number(game, level_name, "--level")
    if second and game.players == 1:
        raise InputError(f"--second needs an opponent, and {name} has one player")
    rng = np.random.default_rng(seed)
    agent = load_player(game, player_name, simulations, [int(rng.integers(2**32))], one_game=True)
    _Table(game, agent, int(second), game.reset(level, 1, rng)).run()


class _Table:
    def __init__(self, game: Game, agent: Player, seat: int, start: Array) -> None:
        self._game, self._agent, self._seat = game, agent, seat
        self._state, self._returns, self._done = start, np.zeros(game.players), False
        self._turns: list[tuple[Array, Array]] = []

    def run(self) -> None:
        game = self._game
        example = game.move_name(int(game.legal(self._state)[0].argmax()))
        print(f"Type a move such as {example}, or hint, undo or quit.")
        while not self._done:
            if game.to_move(self._state)[0] != self._seat:
                move = self._agents_move()
                print(f"zerodojo plays {game.move_name(move)}")
                self._play(move)
                continue
            print(f"\n{game.draw(self._state[0])}")
            if not self._take_turn():
                return
        own, others = self._returns[self._seat], np.delete(self._returns, self._seat)
        if game.players == 1:
            verdict = "Solved." if own > 0 else "A dead end."
        else:
            verdict = ("You lose.", "A draw.", "You win.")[int(np.sign(own - others.max())) + 1]
        print(f"\n{game.draw(self._state[0])}\n{verdict}")

    def _take_turn(self) -> bool:
        """Ask until the position changes. False if the person leaves."""
        while True:
            print("> ", end="", flush=True)
            line = sys.stdin.readline()
            text = "".join(line.split())
            if not line or text.lower() in ("q", "quit", "exit"):
                return False
            if text.lower() == "hint":
                print(f"Try {self._game.move_name(self._agents_move())}")
            elif text.lower() == "undo" and not self._turns:
                print("There is nothing to undo.")
            elif text.lower() == "undo":
                self._state, self._returns = self._turns.pop()
                return True
            elif text:
                try:
                    move = self._game.parse_move(self._state[0], text)
                except InputError as error:
                    print(f"{error}.")
                    continue
                self._turns.append((self._state, self._returns))
                self._play(move)
                return True

    def _agents_move(self) -> int:
        return int(self._agent.choose(self._state).moves[0])

    def _play(self, move: int) -> None:
        self._state, rewards, done = self._game.step(self._state, np.array([move]))
        self._returns, self._done = self._returns + rewards[0], bool(done[0])
