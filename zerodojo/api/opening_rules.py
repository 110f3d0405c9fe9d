"""The opening rules of five in a row, one action at a time."""

from zerodojo.api.models import game_for
from zerodojo.api.players import Who, budget_of, load_negotiator, model_of, seeded
from zerodojo.api.positions import GameName, Position
from zerodojo.games.play.opening_rules import TITLES, Negotiation, rules_of


def opening_rules(game: GameName, *, size: int | None = None) -> dict[str, str]:
    """The game's rules, as a title by each name: `{"swap2": "Swap2", ...}`. Most have none."""
    return {name: TITLES[name] for name in rules_of(game_for(game, size=size))}


class RuledOpening:
    """A moment in an opening: a `Negotiation` with its points by name, and with what led to it."""

    def __init__(
        self, negotiation: Negotiation, position: Position, log: tuple[tuple[int, str], ...] = ()
    ) -> None:
        self.negotiation = now = negotiation
        self.rule, self.kind, self.done, self.prompt = now.rule, now.kind, now.done, now.prompt
        self.actor, self.black, self.choices = now.actor, now.black, [*now.choices]
        self.points, self.offers = [*map(now.name_of, now.points)], [*map(now.name_of, now.offers)]
        self.position = position
        """The stones so far, with their history. Once `done`, play on from it."""
        self.log = log
        """Each action so far, as its seat and words to follow a name: `(1, "takes Black")`."""

    def act(self, text: str) -> "RuledOpening":
        """After one of `points` or `choices`. If it is not allowed, InputError says why."""
        before, position = self.negotiation, self.position
        after = before.after(text)
        if after.moves != before.moves:
            position = position.play(after.name_of(after.moves[-1]))
        return RuledOpening(after, position, (*self.log, (before.actor, before.deed(text))))


def start_opening(
    game: GameName, opening_rule: str, *, size: int | None = None, rule: str | None = None
) -> RuledOpening:
    """The empty board, under one of `opening_rules(game)`."""
    negotiation = Negotiation.start(game_for(game, size=size, rule=rule), opening_rule)
    return RuledOpening(negotiation, Position(negotiation.game, negotiation.state))


class OpeningAgent:
    """Acts in openings for a player, from either seat. Keep one for a whole opening: it searches
    once for all its offers.

    A model goes by its values, with `simulations` for each of the dozen points that it weighs in
    a step. `random` acts at random. The shipped model acts for any other player.
    """

    def __init__(
        self,
        game: GameName,
        player: Who = "shipped",
        *,
        simulations: int | None = None,
        size: int | None = None,
        rule: str | None = None,
        seed: int | None = None,
    ) -> None:
        rules, rng = game_for(game, model_of(player), size=size, rule=rule), seeded(seed)
        self._negotiator = load_negotiator(rules, player, budget_of(simulations), rng)

    def action(self, opening: RuledOpening) -> str:
        """What to give `opening.act`."""
        return self._negotiator.action(opening.negotiation)
