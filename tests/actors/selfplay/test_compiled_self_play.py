"""The self-play loop for compiled rules, with the CPU as its device and with a GPU."""

import numpy as np
import pytest

from tests.actors.search.seeded_searches import opinions
from tests.support import as_evaluator, joined, make_self_play, play_episodes, tree_search
from tests.torch_support import cuda, own_job
from tests.toy_rules import Dice
from zerodojo import make_game
from zerodojo.actors.inference.chooser import InferenceSettings, make_backend
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.selfplay import resident
from zerodojo.actors.selfplay.compiled import CompiledGames, compile_for_cuda, is_compiled
from zerodojo.actors.selfplay.worker import SelfPlayWorker
from zerodojo.actors.settings import ActorSettings, WorkerJob
from zerodojo.base.cuda import Cuda
from zerodojo.base.device import Device
from zerodojo.base.timing import WorkCounters
from zerodojo.games.play.chance import first_turns
from zerodojo.games.powers import from_stored
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.store.backend import StoreAddress
from zerodojo.store.episodes import CHEAP, FORCED, FULL, RANDOM
from zerodojo.store.store import ControlState, Store

CONNECT4, RENJU, DICE = make_game("connect4"), make_game("renju", 11, 9), Dice()
GAMES = {game.name: game for game in (CONNECT4, RENJU, DICE)}
DEVICES = ["cpu", pytest.param("cuda", marks=cuda)]


def steps_of(games, starts, control):
    tracks, played = np.arange(len(starts)), []
    games.start(tracks, starts, 0 * tracks, False)
    while sum(len(one.tracks) for one in played) < len(starts):
        played += filter(None, games.play(control)[1:])
    return type(played[0].steps)(*map(np.concatenate, zip(*(x.steps for x in played), strict=True)))


@pytest.mark.parametrize(
    ("name", "kind"), [("connect4", "gumbel"), ("connect4", "puct"), ("renju", "gumbel")]
)
def test_the_loop_searches_exactly_as_the_two_halves_do(name, kind):
    game, rng = GAMES[name], np.random.default_rng(0)
    settings = SearchSettings(kind, 30, full_share=1.0, children=3, narrow=True, temperature=1.5)
    games = CompiledGames(
        game, as_evaluator(opinions(game)), settings, ActorSettings(games=6), 40, WorkCounters()
    )
    starts = game.step(first_turns(game, game.levels, 6, rng), np.arange(6))[0]
    steps = steps_of(games, starts, ControlState(exploration=0.0))
    searched = steps.kinds == FULL
    found = tree_search(game, opinions(game), settings).run(steps.states[searched], 30)
    assert searched.sum() > 30
    assert steps.moves[searched].tolist() == found.moves.tolist()
    assert steps.policy_moves[searched].tolist() == found.policy_moves.tolist()
    np.testing.assert_allclose(steps.policy_weights[searched], found.policy_weights, atol=1e-6)
    np.testing.assert_allclose(steps.returns[searched], found.returns, atol=1e-6)


@pytest.mark.slow
def test_the_trees_grow_for_more_moves_and_throws_and_judge_dice_as_the_halves_do():
    def lead(states):
        ahead = (states[:, 2] * (1 - 2 * (states[:, 0] % 2)) / 500).astype(np.float32)
        return np.zeros((len(states), 600), np.float32), ahead[:, None] * np.float32([1, -1])

    settings, rng = (
        SearchSettings(simulations=60, full_share=1.0, children=4),
        np.random.default_rng(0),
    )
    games = CompiledGames(
        DICE, as_evaluator(lead), settings, ActorSettings(games=64), 14, WorkCounters()
    )
    steps = steps_of(games, DICE.reset(1, 64, rng), ControlState())
    assert np.bincount(steps.states[:, 0]).tolist() == [64] * 14
    assert DICE.legal(steps.states)[np.arange(64 * 14), steps.moves].all()
    assert games.table.moves.shape[1] == 64
    # Four throws of a die whose mean is 12.67, and the move.
    first, second = (steps.states[:, 0] == turn for turn in (0, 1))
    throws = steps.states[second, 2] - steps.moves[first] % 20
    assert throws.mean() == pytest.approx(4 * 12.67, abs=4)
    found = tree_search(DICE, lead, settings).run(steps.states[first], 60, rng)
    assert steps.returns[first, 0].mean() == pytest.approx(found.values.mean(), abs=0.01)


def test_a_game_that_overrides_a_method_over_batches_is_not_run_compiled():
    class Mirrored(type(CONNECT4)):
        def step(self, states, moves):
            return super().step(states, 6 - moves)

    assert is_compiled(CONNECT4)
    assert not is_compiled(Mirrored())


def test_both_loops_play_the_same_kinds_of_moves_and_games(monkeypatch):
    compiled = joined(play_episodes(CONNECT4, 120, games=64, forced_share=1.0))
    monkeypatch.setattr("zerodojo.actors.selfplay.self_play.is_compiled", lambda game: False)
    batched = joined(play_episodes(CONNECT4, 120, games=64, forced_share=1.0))
    for kind in (FORCED, CHEAP, FULL):
        assert (compiled.kinds == kind).mean() == pytest.approx(
            (batched.kinds == kind).mean(), abs=0.03
        )
    assert compiled.lengths.mean() == pytest.approx(batched.lengths.mean(), rel=0.1)


def test_random_moves_need_no_network():
    self_play = make_self_play(CONNECT4, function=pytest.fail, forced_share=1.0)
    self_play.games.at_random = True
    episodes = self_play.play_round(ControlState(), 1).episodes
    assert set(episodes.kinds) == {FORCED, RANDOM}
    assert episodes.policy_moves.tolist() == episodes.moves.tolist()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("name", "net"),
    [("connect4", "conv"), ("connect4", "mlp"), ("connect4", "own"), ("renju", "conv")],
)
def test_an_actor_keeps_its_games_on_the_device_and_follows_weights_and_levels(
    tmp_path, device, name, net
):
    game, store = GAMES[name], Store(StoreAddress("sqlite", str(tmp_path / "replay"), "test"))
    code = own_job("Plain").net_code if net == "own" else None
    settings = NetSettings("own") if code else NetSettings(net, 1, 8)
    actors = ActorSettings(
        games=32, forced_share=1.0, opening_share=0.5, opening_moves=4, opening_tries=2
    )
    search = SearchSettings(simulations=4, cheap_simulations=2)
    job = WorkerJob(actors, search, InferenceSettings(), 0, net_code=code, resident=device)
    worker, returns = SelfPlayWorker(game, job, store), []
    store.put_control(ControlState(1, [1.0] * (game.levels == 1) or [0.5, 0.5]))
    for version in (1, 2):
        model = untrained_model(game, settings, version, code)
        store.put_weights(version, model.to_bytes())
        cursor = max([0, *(entry[0] for entry in store.read_episodes(0, 1000))])
        while sum(len(entry[1].ids) for entry in store.read_episodes(cursor, 1000)) < 96:
            worker.play_round(store.signals())
        episodes = joined([entry[1] for entry in store.read_episodes(cursor, 1000)])
        states = from_stored(game, episodes.states)
        after, rewards, done = game.step(states, episodes.moves)
        assert game.legal(states)[np.arange(len(states)), episodes.moves].all()
        assert (after[:-1] == states[1:])[~done[:-1]].all()
        assert (rewards == episodes.rewards).all()
        assert set(episodes.levels) == {*range(1, game.levels + 1)}

        # The values that the search was given are this version's, for these very positions.
        games, network = worker._lanes[0].games, make_backend("torch", game, model, None)
        given = games._device.read(games._answers[1])
        leaves = games.positions(np.arange(32))
        is_asked = games._device.read(games.table.counts) > 0
        assert is_asked.sum() > 16
        expected = network(game.observe(leaves))[1]
        np.testing.assert_allclose(
            given[is_asked], expected[is_asked], atol=0.02 if device == "cuda" else 1e-5
        )
        returns.append(expected.mean())
    assert returns[0] != returns[1]


class Faulty(Device):
    """Stands in for a GPU that computes one thing wrongly."""

    def __init__(self, kernel, spoil):
        self._kernel, self._spoil = kernel, spoil

    def launcher(self, function, count, *arguments):
        launch = super().launcher(function, count, *arguments)
        if function.__name__ != self._kernel:
            return launch
        return lambda: (launch(), self._spoil(*arguments))


@pytest.mark.parametrize(
    ("device", "said"),
    [
        (Device(), ""),
        (Faulty("advance", lambda table, forest, steps, *_: steps.rewards.fill(0)), "its rules"),
        (Faulty("advance", lambda table, forest, *_: forest.noise.fill(0)), "its search"),
        (Faulty("encode_leaf", lambda leaves, planes, _: planes[:, 2].fill(0)), "its planes"),
    ],
)
def test_the_check_of_a_device_names_what_differs_from_the_cpu(device, said):
    difference = resident.difference_from_cpu(CONNECT4, SearchSettings(), 42, device)
    assert " ".join(difference.split()[:2]) == said


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name != "connect4")) for name in GAMES]
)
def test_the_kernels_compile_for_cuda_with_no_gpu(name):
    assert compile_for_cuda(GAMES[name]).count(".entry") == 2


@pytest.mark.parametrize("name", [pytest.param(name, marks=cuda) for name in GAMES])
@pytest.mark.parametrize("kind", ["gumbel", "puct"])
def test_a_gpu_plays_as_the_cpu_does(name, kind):
    game, settings = GAMES[name], SearchSettings(kind, children=4, narrow=True)
    assert resident.difference_from_cpu(game, settings, game.max_steps, Cuda()) == ""


def test_the_number_of_games_follows_the_free_memory():
    def games(gigabytes, **settings):
        card = Device()
        card.is_parallel, card.free_bytes = True, lambda: gigabytes * 2**30
        return resident.games_for(CONNECT4, SearchSettings(**settings), 42, card)

    assert games(80) == 16_384
    assert games(2) == 2 * games(1) == 2_048
    assert games(1, simulations=1_000) < games(1)
