"""`evaluate`: a model beside the untrained network."""

from typing import Any

import numpy as np

from zerodojo.actors.named_players import baselines_of, named_player, split_simulations
from zerodojo.actors.pace import Deadline
from zerodojo.actors.players import model_player
from zerodojo.actors.strength import Strength, needs_search, play_against, solve_rates, strength_of
from zerodojo.api import check_option
from zerodojo.api.matches import MOST_GAMES
from zerodojo.api.models import Source, game_for, playable
from zerodojo.api.players import DEFAULT_SIMULATIONS, budget_of
from zerodojo.api.positions import GameName
from zerodojo.base.consent import takes_consent
from zerodojo.run.tracking.terminal import say


@takes_consent
def evaluate(
    game: GameName,
    *,
    model: Source = "shipped",
    games: int = 100,
    simulations: int | None = None,
    size: int | None = None,
    rule: str | None = None,
    seed: int = 0,
    trust: bool = False,
) -> list[dict[str, Any]]:
    """One row for each level of a puzzle, or for each baseline of a game.

    Under `untrained` are that network's figures, on the same cases and the same budget.
    A long evaluation reports its progress on standard error.
    """
    if isinstance(model, str) and (named := split_simulations(model))[1] is not None:
        model, simulations = named
    rules = game_for(game, model, size=size, rule=rule)
    check_option("games", games, 1, MOST_GAMES)
    check_option("seed", seed, 0)
    budget = budget_of(simulations, default=DEFAULT_SIMULATIONS * needs_search(rules))

    def measure(source: Source, deadline: Deadline) -> Strength:
        stored, network = playable(rules, source)
        if rules.players == 1:
            return solve_rates(rules, network, games, budget.simulations, seed, deadline)
        player, rng = model_player(rules, stored, network, budget), np.random.default_rng([seed])
        rivals = {name: named_player(rules, name, rng) for name in baselines_of(rules)}
        results = play_against(rules, player, rivals, games, seed, rules.levels, deadline)
        return strength_of(rules, results)

    with Deadline().running(lambda text, _: say(text)) as deadline:
        trained, untrained = measure(model, deadline), measure("untrained", deadline)
    return [
        {"test": test, "simulations": budget.simulations, **figures, "untrained": untrained[test]}
        for test, figures in trained.items()
    ]
