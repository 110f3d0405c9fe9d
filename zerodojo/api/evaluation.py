"""`evaluate`: a model beside the untrained network."""

from typing import Any

import numpy as np

from zerodojo.actors.model_player import children_of
from zerodojo.actors.named_players import baselines_of, named_player, split_simulations
from zerodojo.actors.pace import Pace
from zerodojo.actors.players import network_player
from zerodojo.actors.strength import Strength, match_scores, needs_search, solve_rates
from zerodojo.api.matches import MOST_GAMES
from zerodojo.api.models import GameName, Source, game_for, playable
from zerodojo.api.options import option
from zerodojo.api.players import DEFAULT_SIMULATIONS, budget_of
from zerodojo.base.checks import check_range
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
    check_range(option("games"), games, 1, MOST_GAMES)
    check_range(option("seed"), seed, 0)
    default = DEFAULT_SIMULATIONS * needs_search(rules)
    effort = budget_of(simulations, default=default).simulations

    def measure(source: Source, pace: Pace) -> Strength:
        stored, network = playable(rules, source)
        if rules.players == 1:
            return solve_rates(rules, network, games, effort, seed, pace)
        rivals = {
            name: named_player(rules, name, np.random.default_rng([seed]))
            for name in baselines_of(rules)
        }
        as_trained = stored.rules.as_recorded(rules)
        player = network_player(as_trained, network, effort, children=children_of(stored))
        return match_scores(rules, player, rivals, games, seed, rules.levels, pace)

    with Pace(lambda text, _: say(text)).running() as pace:
        trained, untrained = measure(model, pace), measure("untrained", pace)
    return [
        {"test": test, "simulations": effort, **figures, "untrained": untrained[test]}
        for test, figures in trained.items()
    ]
