"""Stored games are searched again with newer weights."""

import numpy as np
import pytest

from tests.support import constant_evaluator, joined, make_self_play
from zerodojo import make_game
from zerodojo.store.episodes import FORCED
from zerodojo.store.store import ControlState

GAME = make_game("connect4")


def likes_the_edge(states):
    logits, values = constant_evaluator(GAME)(states)
    logits[:, 0] = 8
    return logits, values


def test_its_share_of_the_searches_renews_games_that_the_replay_still_has(store):
    self_play = make_self_play(GAME, reanalysis=0.2)
    rounds = (self_play.play_round(ControlState(), 1).episodes for _ in range(100))
    reanalysis = make_self_play(GAME, function=likes_the_edge, reanalysis=0.2).reanalysis()
    batches = {store.add_episodes(one): one for one in rounds if one}
    for cursor, one in batches.items():
        reanalysis.note(cursor, one)
    assert not [*reanalysis.catch_up(store, 1, 1.0)], "no weights are newer"
    store.drop_episodes([*batches][:30])
    kept = {one.moves.tobytes(): one for one in [*batches.values()][30:]}

    renewed = [*reanalysis.catch_up(store, 2, 1.0)]
    new, old = joined(renewed), joined([kept[one.moves.tobytes()] for one in renewed])
    searches = [(one.kinds != FORCED).sum() for one in (new, joined([*batches.values()]))]
    assert searches[0] / sum(searches) == pytest.approx(0.2, abs=0.03)
    for name in ("states", "rewards", "lengths", "ended"):
        assert np.array_equal(getattr(new, name), getattr(old, name))
    assert set(new.ids).isdisjoint(old.ids)
    assert np.array_equal(new.kinds == FORCED, old.kinds == FORCED)
    on_edge = [one.policy_weights[one.policy_moves == 0].sum() for one in (new, old)]
    assert on_edge[0] > 3 * on_edge[1]
