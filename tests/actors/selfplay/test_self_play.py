import numpy as np
import pytest

from tests.support import (
    joined,
    make_self_play,
    play_episodes,
    random_states,
    tree_search,
)
from tests.toy_games import Corridor, DoubleNim
from zerodojo import make_game
from zerodojo.actors.inference.chooser import InferenceSettings, exact_backend
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.actors.settings import ActorSettings, WorkerJob
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.store.episodes import CHEAP, FORCED, FULL
from zerodojo.store.store import ControlState, Progress

CONNECT4, SUDOKU = make_game("connect4"), make_game("sudoku")
HARDEST = ControlState(4, [0, 0, 0, 1])


@pytest.mark.parametrize("game", [CONNECT4, SUDOKU, DoubleNim()], ids=lambda game: game.name)
def test_episodes_replay_move_for_move(game):
    control = HARDEST if game is SUDOKU else None
    episodes = joined(play_episodes(game, control=control, forced_share=1.0))
    after, rewards, done = game.step(episodes.states, episodes.moves)
    last = np.cumsum(episodes.lengths) - 1
    assert np.flatnonzero(done).tolist() == last.tolist()
    assert (after[last] == episodes.finals).all()
    assert (after[:-1] == episodes.states[1:])[~done[:-1]].all()
    assert (rewards == episodes.rewards).all()
    assert episodes.ended.all()
    assert len(set(episodes.ids)) == len(episodes.ids)
    assert set(episodes.kinds) >= {FORCED, FULL}
    steps = np.repeat(np.arange(len(done)), episodes.policy_lengths)
    assert game.legal(episodes.states)[steps, episodes.policy_moves].all()


def test_most_moves_get_a_cheap_search():
    kinds = joined(play_episodes(CONNECT4)).kinds
    assert (kinds == CHEAP).sum() > (kinds == FULL).sum() > 0


def test_leaving_out_forced_steps_keeps_the_outcome():
    episodes = joined(play_episodes(SUDOKU, 8, HARDEST, forced_share=0.0))
    assert (episodes.kinds != FORCED).all()
    returns = np.add.reduceat(
        episodes.rewards[:, 0], np.cumsum(episodes.lengths) - episodes.lengths
    )
    assert (returns == np.where(SUDOKU.solved(episodes.finals), 1, -1)).all()


def test_a_game_that_runs_too_long_is_cut_off():
    game = DoubleNim()
    game.max_steps = 3
    episodes = joined(play_episodes(game, forced_share=1.0))
    assert episodes.lengths.max() == 3
    assert (episodes.ended == (episodes.finals[:, 0] == 0)).all()
    assert not episodes.ended.all()


def test_most_long_games_are_cut_off_and_some_are_played_out():
    whole, cut = (
        joined(play_episodes(CONNECT4, 150, forced_share=1.0, cut_off_after=moves))
        for moves in (0, 4)
    )
    assert whole.ended.all()
    assert 0.2 < cut.ended.mean() < 0.8
    assert cut.lengths[~cut.ended].min() == 4


def test_of_several_openings_the_most_even_one_is_played():
    def evaluate(states):
        """All is even while the first column is empty."""
        lead = (states[:, 1] & 1).astype(np.float32)
        return np.zeros((len(states), 7), np.float32), lead[:, None] * [1, -1]

    def leads_at_the_start(tries):
        settings = {"games": 64, "opening_share": 1, "opening_moves": 6, "opening_tries": tries}
        self_play = make_self_play(
            CONNECT4,
            search=SearchSettings(simulations=2),
            function=evaluate,
            forced_share=1,
            **settings,
        )
        rounds = [self_play.play_round(ControlState(), 1).episodes for _ in range(30)]
        episodes = joined([batch for batch in rounds if batch is not None])
        return evaluate(episodes.states[np.cumsum(episodes.lengths) - episodes.lengths])[1][:, 0]

    assert leads_at_the_start(1).mean() > 0.2
    assert not leads_at_the_start(30).any()


def test_retries_are_played_but_do_not_count_for_the_curriculum():
    self_play = make_self_play(SUDOKU, retries=100, forced_share=0.0)
    rounds = [self_play.play_round(HARDEST, 1) for _ in range(20)]
    episodes = joined([finished.episodes for finished in rounds if finished.episodes])
    starts = episodes.states[np.cumsum(episodes.lengths) - episodes.lengths]
    results = [result for finished in rounds for result in finished.results]
    assert len(results) == len(np.unique(starts, axis=0)) < len(starts)


def test_levels_and_openings_follow_the_settings():
    levels = joined(play_episodes(SUDOKU, 30, ControlState(2, [0.25, 0.75]))).levels
    assert (levels == 1).mean() == pytest.approx(0.25, abs=0.06)
    episodes = joined(play_episodes(CONNECT4, opening_share=1.0, opening_moves=6))
    assert episodes.states[:, 1].all()


@pytest.fixture
def worker(store):
    job = WorkerJob(ActorSettings(games=32), SearchSettings(simulations=2), InferenceSettings(), 0)
    store.put_weights(1, untrained_model(CONNECT4, NetSettings(blocks=1, width=8)).to_bytes())
    return SelfPlayWorker(CONNECT4, job, store)


def test_an_actor_takes_new_weights_between_moves(store, worker):
    for version in range(1, 25):
        model = untrained_model(CONNECT4, NetSettings(blocks=1), version)
        store.put_weights(version, model.to_bytes())
        cursor = max([0, *(entry[0] for entry in store.read_episodes(0))])
        worker.play_round(store.signals())
        for _, episodes, _ in store.read_episodes(cursor):
            assert set(episodes.versions) == {version}
    assert store.read_episodes(0)


def test_an_actor_waits_for_a_learner_that_has_stopped_reading(store, worker):
    for _ in range(500):
        if worker.must_wait(signals := store.signals()):
            break
        worker.play_round(signals)
    unread = store.read_episodes(0, 1000)
    assert len(unread) == 64
    store.put_progress(Progress(cursor=unread[-1][0]))
    assert not worker.must_wait(store.signals())
    store.put_progress(Progress(cursor=unread[-1][0], hold_actors=True))
    assert worker.must_wait(store.signals())


@pytest.mark.parametrize("kind", ["gumbel", "puct"])
def test_trees_that_come_and_go_find_what_they_would_find_alone(kind):
    network = exact_backend(CONNECT4, untrained_model(CONNECT4, NetSettings("sparse", 1, 16)))
    settings, rng = SearchSettings(kind, 20, follow_forced=False), np.random.default_rng(0)

    def evaluate(states):
        return network(network.observe(states))

    states, budgets = random_states(CONNECT4, 200), rng.choice([1, 5, 20], 200)
    alone = tree_search(CONNECT4, evaluate, settings).run(states, budgets)
    search, owners = tree_search(CONNECT4, evaluate, settings), np.full(16, -1)
    search.trees.reserve(16, 21, states)
    idle, started, checked = np.arange(16), 0, 0
    while checked < 200:
        rows = np.arange(started, min(200, started + len(idle)))
        owners[idle[: len(rows)]], started = rows, started + len(rows)
        search.start(idle[: len(rows)], states[rows], budgets[rows], rng, 0.0)
        while not len(idle := np.flatnonzero((owners >= 0) & ~search.are_open())):
            search.wave()
        found, rows, checked = search.results(idle), owners[idle], checked + len(idle)
        owners[idle] = -1
        assert (found.states == states[rows]).all()
        assert (found.evaluations == alone.evaluations[rows]).all()
        np.testing.assert_allclose(found.policy_weights, alone.policy_weights[rows], atol=1e-5)


def test_the_waves_stay_full(store):
    job = WorkerJob(
        ActorSettings(), SearchSettings(simulations=24, cheap_simulations=6), InferenceSettings(), 0
    )
    store.put_weights(1, untrained_model(CONNECT4, NetSettings("sparse", 1, 16)).to_bytes())
    worker = SelfPlayWorker(CONNECT4, job, store)
    for _ in range(30):
        worker.play_round(store.signals())
    worker.report()
    totals = [event["totals"] for event in store.take_events() if event["kind"] == "actor"]
    assert sum(one.get("leaves", 0) - 0.85 * one.get("leaf_room", 0) for one in totals) > 0


def test_in_a_large_fleet_an_actor_sends_less_often_and_gets_less_far_ahead(store, worker):
    store.put_control(ControlState(exchange_seconds=1.0))
    while not worker.must_wait(signals := store.signals()):
        worker.play_round(signals)
    assert len(store.read_episodes(0)) == 4


def test_the_points_of_a_random_opening_count_towards_its_game():
    class Steps(Corridor):
        typical_points = 4

        def step(self, states, moves):
            return states - 1, np.ones((len(states), 1), np.float32), states[:, 0] == 1

    self_play = make_self_play(Steps(4), opening_moves=3, opening_share=1.0, opening_tries=2)
    for _ in range(6):
        self_play.play_round(ControlState(), 0)
    totals = self_play._counters.take()
    assert totals["points"] == 4 * totals["games_for_points"] > 0
