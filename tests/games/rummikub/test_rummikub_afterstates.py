"""The network of afterstates: what it sees, what it learns from, and the search that uses it."""

from itertools import count

import numpy as np
import onnx
import pytest

import zerodojo
from tests.support import joined, make_self_play, play_episodes
from zerodojo import InputError, Model, make_game
from zerodojo.actors.inference.chooser import make_backend
from zerodojo.actors.search import determinization
from zerodojo.actors.search.cache import EvaluationCache
from zerodojo.actors.search.determinization import DeterminizedSearch
from zerodojo.actors.search.interface import SearchSettings
from zerodojo.actors.selfplay.styles import Styles
from zerodojo.actors.settings import ActorSettings
from zerodojo.games.rummikub import rules
from zerodojo.games.rummikub.features import RIVALS
from zerodojo.games.rummikub.tiles import FACE_VALUES, JOKER, KINDS, count_tiles, read_tile
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.nets.backend import Backend
from zerodojo.learner.nets.build import build_net, untrained_model
from zerodojo.learner.nets.network import predict
from zerodojo.learner.nets.onnx.backend import open_session
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.settings import AlgoSettings
from zerodojo.run.config.loading import load_config
from zerodojo.store.episodes import CHEAP, FULL
from zerodojo.store.store import ControlState

TWO, FOUR = (make_game("rummikub", rule="points", players=players) for players in (2, 4))
NET, LONG = NetSettings("afterstates", 1, 8, 8), 800


class Indifferent(Backend):
    """Every move is worth the same, and it scores each tile below drawing."""

    observe = staticmethod(FOUR.features)

    def __init__(self, players=4, value=0.0):
        self.players, self.value = players, value

    def __call__(self, seen):
        scores = np.tile(np.float32([-0.1] * KINDS + [0]), (len(seen), 1))
        return scores, np.full((len(seen), self.players), self.value, np.float32)


def search_of(game, backend, seed=0, seconds=None):
    cache, rng = EvaluationCache(game, backend, 0), np.random.default_rng(seed)
    return DeterminizedSearch(game, cache, SearchSettings(), rng, seconds)


@pytest.fixture(scope="module")
def model():
    model, rng = untrained_model(FOUR, NET), np.random.default_rng(0)
    for weight in model.weights.values():
        weight[:] += rng.normal(0, 0.05, weight.shape)
    return model


@pytest.fixture(scope="module")
def network(model):
    return make_backend("onnx", FOUR, model, None)


@pytest.fixture(scope="module")
def late():
    """Positions of four players who have held their tiles back, with nine left in the pool."""
    states = FOUR.reset(3, 2, rng := np.random.default_rng(0))
    while states[:, rules.POOL_SIZE].max() > 9:
        early = states[:, rules.POOL_SIZE] > 9
        states[early] = FOUR.step(*FOUR.baseline_moves("patient", states[early], rng))[0]
    return states


def test_the_twin_agrees_with_the_torch_network(model, network, late):
    net, seen = build_net(FOUR, NET), FOUR.features(late)
    net.adopt_weights(model.weights)
    found = *network(seen), network.auxiliary(seen)
    for one, expected in zip(found, predict(net, seen)[:3], strict=True):
        assert np.ptp(one) > 1e-4
        np.testing.assert_allclose(one, expected.detach(), atol=1e-5)


@pytest.mark.parametrize("simulations", [32, LONG])
def test_the_advice_does_not_change_when_only_hidden_tiles_do(network, late, simulations):
    others = FOUR.resample(late, np.random.default_rng(5))
    assert (FOUR.racks(late) != FOUR.racks(others)).any(axis=(1, 2)).all()

    def advice(states, seed):
        found = (search := search_of(FOUR, network, seed)).run(states, simulations)
        points = search.expected(
            found, [(found.states, found.moves), *FOUR.alternatives(states).values()], 8
        )
        return [*map(FOUR.move_text, found.states, found.moves)], np.array(points).tolist()

    assert (first := advice(late[:1], 1)) == advice(others[:1], 1)
    assert (first == advice(late[:1], 2)) == (simulations < LONG)


def test_the_network_sees_each_rivals_rack_and_opening():
    text = '{"rack": "k1 r5", "table": ["b1 b2 b3"], "opened": true, "opponents": %s}'
    sizes = [5, 9, 20], [5, 20, 9], [5, 9, 21], [5, 9, 20]
    states = np.stack([FOUR.parse(text % one) for one in sizes])
    states[3, rules.OPENED + 3] = 0
    assert len({one.tobytes() for one in FOUR.features(states)}) == 4


def test_an_afterstate_has_the_play_on_the_table_and_what_the_most_tiles_would_leave():
    state = TWO.parse('{"rack": "k4 k5 r9", "table": ["k1 k2 k3"], "opened": true}')[None]
    offered = TWO.candidates(state, np.full((1, KINDS + 1), -1.0), 0.5)
    assert [TWO.move_text(offered[0], move) for move in range(3)] == ["draw", "k4", "k4 k5"]
    seen = TWO.features(TWO.afterstates(offered.repeat(3, axis=0), np.arange(3)))
    rack, table, left = seen[:, :JOKER, :3].sum(axis=1).T.tolist()
    assert (rack, table, left) == ([3, 2, 1], [3, 4, 5], [1, 1, 1])
    assert np.array_equal(TWO.features(state), TWO.features(offered))


def test_a_long_search_lays_its_tiles_before_a_rival_three_seats_on_goes_out():
    """The game has the numbers 1 to 7. Each unseen tile fits the table, and the last rival alone
    has opened. The player can open with all but one tile.
    """
    rack, unseen = "r4 r5 r6 r7 k1", "k7 k7 b7 b7 o7 o7"
    state = FOUR.reset(1, 1, rng := np.random.default_rng(0))[0]
    state[rules.RACKS : rules.PLAYS] = 0
    racks = FOUR.racks(state[None])[0]
    racks[0], racks[1:, 0] = count_tiles(map(read_tile, rack.split())), 1
    table = 2 * (FACE_VALUES <= 7) - count_tiles(map(read_tile, f"{rack} {unseen}".split()))
    state[rules.TABLE : rules.RACKS], state[rules.OPENED + 3] = table, 1
    states, found = FOUR.resample(state[None], rng), []
    for simulations in (32, LONG):
        decided = (search := search_of(FOUR, Indifferent())).run(states, simulations)
        points = search.expected(decided, FOUR.alternatives(states).values(), 8)
        found.append((FOUR.move_text(decided.states[0], decided.moves[0]), *np.ravel(points)))
    # The tries and the network's 0 count alike.
    assert found == [("draw", 0, 0), ("r4 r5 r6 r7", -1 / 2, -(23 + 7) / 2)]


def test_deals_follow_the_networks_guess_of_each_rack():
    states, rng = FOUR.reset(3, 1, np.random.default_rng(1)), np.random.default_rng(0)
    states = FOUR.step(states, np.array([rules.DRAW]))[0]
    labels = FOUR.auxiliary(states, states)
    sure = np.where(np.nan_to_num(labels) > 0, 20.0, -20.0).repeat(50, axis=0)
    dealt = FOUR.resample_by(states.repeat(50, axis=0), sure, rng)
    assert np.array_equal(FOUR.features(dealt), FOUR.features(states).repeat(50, axis=0))
    even = FOUR.resample(states.repeat(50, axis=0), rng)
    true, rivals = FOUR.racks(states), [0, 2, 3]
    shares = [np.minimum(FOUR.racks(x), true).sum(axis=2).mean(axis=0) / 14 for x in (dealt, even)]
    assert shares[0][rivals].min() > 0.5 > 0.3 > shares[1][rivals].max()
    pools = np.array([count_tiles(one[rules.POOL :][: one[rules.POOL_SIZE]]) for one in dealt])
    assert (pools + FOUR.racks(dealt).sum(axis=1) == 2).all()


def test_a_seat_that_is_empty_has_no_label():
    states = FOUR.reset_for(np.array([3]), 3, np.random.default_rng(0))
    planes = FOUR.auxiliary(states, states).reshape(RIVALS + 1, JOKER)
    assert np.isfinite(planes[:RIVALS]).any(axis=1).tolist() == [True, True, False]


@pytest.mark.parametrize("kind", ["afterstates", "observations"])
def test_the_clock_ends_the_search(monkeypatch, network, late, kind):
    backend = network if kind == "afterstates" else Indifferent()
    if kind == "observations":
        backend.observe = FOUR.observe
    spent = []
    for seconds in (1.5, 3.5):
        monkeypatch.setattr(determinization.time, "monotonic", count().__next__)
        spent.append(search_of(FOUR, backend, seconds=seconds).run(late[:1], 10**5).evaluations[0])
    assert 8 < spent[0] < spent[1] < 1_000


def test_an_afterstates_target_owes_nothing_to_the_search_that_chose_it():
    episodes = joined(play_episodes(TWO, 90, games=2))
    episodes.values[:] = np.arange(len(episodes.moves))[:, None] % 50
    positions = AlphaZero(TWO, AlgoSettings(search_value_share=1.0), 8).to_positions(episodes)
    last = episodes.lengths[0] - 1
    assert np.array_equal(positions["move"], episodes.moves)
    assert np.array_equal(positions["after_value"][: last - 1], episodes.values[2 : last + 1, 0])
    final = episodes.rewards[last, [(last - 1) % 2, last % 2]]
    assert np.array_equal(positions["after_value"][last - 1 : last + 1], final)


def test_earlier_weights_play_the_other_seats_and_their_moves_are_not_trained_on():
    self_play, asked = make_self_play(TWO, games=4, earlier_share=1.0, forced_share=1.0), set()

    class Version(Indifferent):
        def __call__(self, seen):
            asked.add((self.value, newest))
            return super().__call__(seen)

    batches = []
    for newest in range(60):
        self_play.use(Version(2, newest / 1_000))
        batches += filter(None, [self_play.play_round(ControlState(), 1).episodes])
    episodes = joined(batches)
    assert any(value < newest / 1_000 for value, newest in asked)
    assert set(episodes.kinds) == {CHEAP, FULL}
    movers = TWO.to_move(TWO.from_stored(episodes.states))
    assert {len(set(one)) for one in np.split(movers, episodes.lengths.cumsum()[:-1])} == {1}
    assert np.abs(episodes.rewards[episodes.lengths.cumsum() - 1]).sum() > 0


def test_a_taste_lasts_some_turns_and_then_changes():
    state = TWO.parse('{"rack": "k4 r9", "table": ["k1 k2 k3"], "opened": true}')
    search, tracks = search_of(TWO, Indifferent(2)), np.arange(40)
    styles = Styles(search, ActorSettings(games=40, taste=4.0), np.random.default_rng(0))
    found = search.run(states := np.tile(state, (40, 1)), 32)
    styles.start(tracks, states)
    turns = np.array([styles.moves(tracks, found) for _ in range(100)])
    assert (set(found.moves), set(turns[0])) == ({rules.DRAW}, {rules.DRAW, 1})
    assert 0 < (turns[1:] != turns[:-1]).mean() < 0.05
    assert 0.25 < (turns == rules.DRAW).all(axis=0).mean() < 0.75


def test_some_tastes_are_for_laying_many_tiles_and_some_for_few():
    state = TWO.parse('{"rack": "k4 k5 k6 k7 k8 k9 r9", "table": ["k1 k2 k3"], "opened": true}')
    search, tracks = search_of(TWO, Indifferent(2)), np.arange(400)
    styles = Styles(search, ActorSettings(games=400, taste=4.0), np.random.default_rng(0))
    found = search.run(states := np.tile(state, (400, 1)), 32)
    styles.start(tracks, states)
    sizes = TWO.offered(found.states)[tracks, styles.moves(tracks, found), :KINDS].sum(axis=1)
    assert min((sizes == 1).sum(), (sizes == 6).sum()) > 20


def test_styles_are_refused_for_a_game_that_hides_nothing():
    with pytest.raises(InputError, match="not for connect4"):
        load_config(["game=connect4", "actors.earlier_share=0.2"])


def test_an_exported_model_takes_a_positions_features_and_plays(model, tmp_path):
    Model(model).save(tmp_path / "model.safetensors")
    zerodojo.export("rummikub", tmp_path / "model.onnx", model=tmp_path / "model.safetensors")
    position = zerodojo.new_game("rummikub", seed=4)
    session = open_session(onnx.load(tmp_path / "model.onnx"))
    logits = session.run(["logits"], {"features": position.features[None]})[0]
    np.testing.assert_allclose(logits, Model(model).predict(position).policy, atol=1e-5)
    with pytest.raises(InputError, match="reads whole positions"):
        Model(model).predict(position.observation[None])
    files = (tmp_path / name for name in ("model.onnx", "model.safetensors"))
    copy, original = (zerodojo.analyze("rummikub", position, player=file) for file in files)
    assert copy.details["points"] == pytest.approx(original.details["points"], abs=0.11)
