"""A position with all that a page asks of it, so that drawing never calls the rules."""

from typing import Any, NamedTuple

import zerodojo


class Snapshot(NamedTuple):
    position: "zerodojo.Position"
    to_move: int
    over: bool
    winner: int | None
    facts: dict[str, Any]

    @classmethod
    def of(cls, position: "zerodojo.Position") -> "Snapshot":
        return cls(position, position.to_move, position.over, position.winner, position.facts)

    def after(self, move: Any) -> "Snapshot":
        return Snapshot.of(self.position.play(move))

    def first_players_value(self, opinion: "zerodojo.Analysis | None") -> float | None:
        """From -1 to 1, in a game of two."""
        if self.over:
            return 0 if self.winner is None else 1 - 2 * self.winner
        if opinion is None or opinion.value is None:
            return None
        return opinion.value * (1 - 2 * self.to_move)


def snapshots_of(position: "zerodojo.Position") -> list[Snapshot]:
    return [Snapshot.of(one) for one in position.history]
