import numpy as np
import pytest

import zerodojo
from tests.support import (
    ROOT,
    as_network,
    joined,
    make_self_play,
    play_episodes,
    random_states,
)
from tests.torch_support import losses_of
from zerodojo import make_game
from zerodojo.actors.arena.match import Match, scheduled
from zerodojo.actors.arena.openings import random_openings
from zerodojo.actors.play.names import named_player
from zerodojo.actors.play.players import network_player
from zerodojo.actors.search.determinization import DeterminizedSearch
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.games.rummikub import rules
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.nets.build import build_net
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import AlgoSettings
from zerodojo.run.models import load_network
from zerodojo.store.episodes import FORCED, RANDOM
from zerodojo.store.store import ControlState

GAME, TRICKS = make_game("rummikub"), make_game(ROOT / "examples" / "tricks.py")


def with_tiles_exchanged(states):
    """Every tile of the opponent's rack changes places with one of the pool."""
    states = states.copy()
    for state in states:
        rack = GAME.racks(state[None])[0, 1 - state[rules.TURN]]
        held = np.repeat(np.arange(len(rack)), rack)[: state[rules.POOL_SIZE]]
        drawn = state[rules.POOL :][: len(held)]
        np.subtract.at(rack, held, 1)
        np.add.at(rack, drawn, 1)
        drawn[:] = held
    return states


@pytest.mark.parametrize("replies", [0, 1])
def test_a_decision_does_not_depend_on_where_the_unseen_tiles_are(replies):
    network, states = load_network(GAME, "shipped"), random_states(GAME, 12)
    others = with_tiles_exchanged(states)
    assert (GAME.racks(states) != GAME.racks(others)).any(axis=(1, 2)).all()

    def decide(rows, seed):
        settings, rng = SearchSettings(replies=replies), np.random.default_rng(seed)
        search = DeterminizedSearch(GAME, lambda rows: network(GAME.observe(rows)), settings, rng)
        found = search.run(rows, 32)
        return list(map(GAME.move_text, found.states, found.moves)), found.values.tolist()

    assert decide(states, 1) == decide(others, 1) != decide(states, 2)


def test_the_search_overrules_the_scores_where_the_values_say_so():
    def fewer_is_better(observations):
        """It scores every tile below drawing, but values a small rack."""
        scores = np.tile(np.float32([-0.5] * 53 + [0]), (len(observations), 1))
        return scores, -observations[:, :2].sum(axis=(1, 2, 3))[:, None].repeat(2, axis=1) / 10

    state = GAME.parse('{"rack": "k1 k2 k3 r9 b12", "opened": true}')[None]
    for simulations, expected in ((0, "draw"), (16, "k1 k2 k3")):
        player = network_player(GAME, as_network(GAME, fewer_is_better), simulations)
        choices = player.decisions(GAME, state)
        assert GAME.move_text(choices.states[0], choices.moves[0]) == expected


def test_the_threshold_lets_in_plays_that_look_worse():
    state = GAME.parse('{"rack": "k1 k2 k3 k4 r9", "opened": true}')[None]
    offers = [GAME.legal(GAME.candidates(state, np.ones((1, 54)), gap)).sum() for gap in (0.5, 1)]
    assert offers == [1 + 1, 1 + 3]


def test_a_match_plays_each_deal_from_both_seats():
    rng = np.random.default_rng(0)
    greedy = named_player(GAME, "max-tiles", rng)
    games = scheduled(GAME, random_openings(GAME, 4, rng, GAME.levels), 8)
    played = Match(GAME, (greedy, greedy), (rng, rng)).play(games)
    assert len({one.start.tobytes() for one in played}) == 4
    for one, other in zip(played[::2], played[1::2], strict=True):
        assert (one.moves, one.lead) == (other.moves, -other.lead)


def test_a_players_value_targets_use_only_that_players_own_searches():
    episodes = joined(play_episodes(GAME, 60, games=4, forced_share=1.0))
    movers = GAME.to_move(GAME.from_stored(episodes.states))
    episodes.values[:] = np.where(movers[:, None] == [0, 1], 0.25, -0.75)
    targets = AlphaZero(GAME, AlgoSettings(search_value_share=1.0), 8).to_positions(episodes)
    ends = np.repeat(np.cumsum(episodes.lengths), episodes.lengths)
    assert np.allclose(targets["value"][np.arange(len(ends)) < ends - 3], 0.25)


def test_the_policy_loss_moves_the_scores_of_the_offered_tiles_alone():
    algo = AlphaZero(GAME, AlgoSettings(), 8)
    positions = algo.to_positions(joined(play_episodes(GAME, 60, games=4)))[:40]
    net, outputs = build_net(GAME, NetSettings("tiles", 1, 8, 8)), []
    net.register_forward_hook(lambda _net, _inputs, output: outputs.append(output[0]))
    loss = losses_of(algo, net, positions)["policy"].sum()
    outputs[0].retain_grad()
    loss.backward()
    moved = outputs[0].grad[: len(positions)].abs().numpy() > 0
    assert moved[:, :53].any()
    assert not (
        moved & ~GAME.offered(GAME.from_stored(positions["state"].copy())).any(axis=1)
    ).any()


def test_the_first_phase_learns_outcomes_and_copies_only_the_winners_moves():
    self_play = make_self_play(GAME, games=4)
    self_play.games.at_random = True
    episodes = joined(
        [e for _ in range(60) if (e := self_play.play_round(ControlState(), 1).episodes)]
    )
    positions = AlphaZero(GAME, AlgoSettings(), 8).to_positions(episodes)
    assert set(episodes.kinds) <= {RANDOM, FORCED}
    assert set(positions["value"].ravel()) == {-1, 1}
    copied = np.where(positions["value"][:, 0] > 0, episodes.moves, -1)
    assert positions["policy_moves"][:, 0].tolist() == copied.tolist()


def test_an_own_game_that_hides_things_plays_against_the_clock():
    player = zerodojo.Evaluator(
        lambda seen: (np.zeros((len(seen), TRICKS.actions)), np.zeros((len(seen), TRICKS.players)))
    )
    result = zerodojo.match(TRICKS, player, "random", games=2, seconds=0.001)
    assert result.wins + result.draws + result.losses == 2
    found = zerodojo.analyze(
        TRICKS, zerodojo.new_game(TRICKS, seed=0), player=player, seconds=60, simulations=64
    )
    assert 64 <= sum(found.visits.values()) < 64 + len(found.visits)
    assert found.q.keys() == found.visits.keys()
