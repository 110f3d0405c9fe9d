"""One suite for both stores."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from tests.support import joined, play_episodes, wait_for
from zerodojo import InputError, make_game
from zerodojo.learner.alphazero import AlphaZero
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.learner.replay.replay import Intake, Replay
from zerodojo.learner.settings import AlgoSettings, ReplaySettings
from zerodojo.store.backend import StoreError
from zerodojo.store.episodes import Episodes
from zerodojo.store.store import ControlState, Progress, Store

GAME = make_game("connect4")


@pytest.fixture(scope="module")
def batch():
    return joined(play_episodes(GAME))


def numbered(batch, number):
    return replace(batch, ids=np.arange(len(batch.ids)) + 1000 * number)


def make_replay(store, intake=None, **settings):
    algo = AlphaZero(GAME, AlgoSettings(), 7)
    settings = ReplaySettings(**settings)
    return Replay(store, settings, algo.dtype, algo.to_positions, intake or Intake())


def test_episodes_come_back_whole_and_in_order(store, batch):
    cursors = [store.add_episodes(numbered(batch, number)) for number in range(5)]
    entries = store.read_episodes(cursors[1], limit=2)
    assert [cursor for cursor, _, _ in entries] == cursors[2:4]
    for name, array in vars(numbered(batch, 2)).items():
        assert np.array_equal(getattr(entries[0][1], name), array)
    store.drop_episodes(cursors)
    assert store.read_episodes(0) == []
    assert store.add_episodes(batch) > cursors[-1]


def test_signals_weights_and_events_reach_another_client(address, store):
    other = Store(address)
    assert other.identity == store.identity
    assert other.signals().weights_version == 0
    model = untrained_model(GAME, NetSettings(blocks=1))
    store.put_weights(7, model.to_bytes())
    store.put_control(ControlState(level=3, stop=True))
    store.put_progress(Progress(cursor=2**60 + 1))
    store.add_event("note", text="é")
    signals = other.signals()
    assert (signals.weights_version, signals.control.level) == (7, 3)
    assert signals.progress.cursor == 2**60 + 1
    assert other.get_weights()[1] == model.to_bytes()
    assert other.take_events() == [{"kind": "note", "text": "é"}]
    assert other.take_events() == []


def test_two_runs_share_a_server_without_mixing(address, store, batch):
    store.add_episodes(batch)
    store.put_checkpoint(b"mine")
    other = Store(replace(address, run_id="other"))
    assert (other.read_episodes(0), other.get_checkpoint()) == ([], None)
    other.drop_episodes([other.add_episodes(batch)])
    assert len(store.read_episodes(0)) == 1


def test_writers_at_the_same_time_lose_nothing(address, store, batch):
    def write(writer):
        own = Store(address)
        for number in range(20):
            own.add_episodes(numbered(batch, 20 * writer + number))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(4)))
    assert len(make_replay(store).follow()) == 80 * len(batch.ids)


def test_a_batch_that_was_sent_twice_counts_once(store, batch):
    for number in (0, 1, 0):
        store.add_episodes(numbered(batch, number))
    replay = make_replay(store)
    replay.follow()
    assert replay.intake.episodes == 2 * len(batch.ids)
    assert len(replay.sampler) == 2 * len(batch.states)


def test_a_restart_rebuilds_positions_and_priorities_and_counts_nothing_twice(store, batch):
    size = len(batch.states)
    store.add_episodes(numbered(batch, 0))
    first = make_replay(store)
    first.follow()
    priorities = np.linspace(0.1, 5, size)
    first.sampler.update(np.arange(size), priorities)
    first.save_priorities()
    store.add_episodes(numbered(batch, 1))

    second = make_replay(store, replace(first.intake))
    assert len(second.follow()) == len(batch.ids)
    assert second.intake.positions == len(second.sampler) == 2 * size
    np.testing.assert_allclose(second.sampler.priorities(0, size), priorities, rtol=1e-5)


def test_the_replay_stays_within_its_bytes(store, batch):
    replay = make_replay(store, max_mb=1, window_share=1.0, min_positions=10**6)
    for number in range(60):
        store.add_episodes(numbered(batch, number))
        replay.follow()
    kept = store.read_episodes(0, 1000)
    assert 0.5 * 2**20 < sum(size for _, _, size in kept) == replay.stored_bytes <= 2**20
    assert kept[-1][1].ids[0] == 59_000
    assert len(replay.sampler) == len(kept) * len(batch.states)
    assert replay.ready


def test_the_window_grows_with_the_run(store, batch):
    replay, sizes = make_replay(store, window_share=0.25, min_window=1), []
    for number in range(40):
        store.add_episodes(numbered(batch, number))
        replay.follow()
        sizes.append(len(replay.sampler) // len(batch.states))
    assert (sizes[3], sizes[19], sizes[39]) == (1, 5, 10)


def test_a_store_of_a_later_format_is_refused(address, store):
    store._backend.put("run", {"stamp": b'{"version": 99, "identity": "x"}'})
    with pytest.raises(InputError, match="needs a newer zerodojo"):
        Store(address)


def test_an_event_that_was_sent_twice_is_taken_once(store):
    store.add_event("first")
    store._backend.append("events", store._backend.read("events", 0, 1)[0][1])
    store.add_event("second")
    assert [event["kind"] for event in store.take_events()] == ["first", "second"]


def test_runs_in_one_store_see_nothing_of_each_other_and_are_erased_apart(address, store, batch):
    other = Store(replace(address, run_id="other"))
    store.add_episodes(batch)
    assert other.read_episodes(0) == []
    other.add_episodes(batch)
    other.erase()
    assert (len(other.read_episodes(0)), len(store.read_episodes(0))) == (0, 1)
    store.check()
    with pytest.raises(StoreError, match="lost this run's data"):
        other.check()
    other.close()


@pytest.fixture
def tiny_pieces(monkeypatch):
    monkeypatch.setattr("zerodojo.store.store._PIECE_BYTES", 4)


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("writes", range(4))
def test_a_writer_that_dies_leaves_the_last_checkpoint_whole(address, store, writes):
    store.put_checkpoint(b"the old one")
    dying = Store(address)
    put, left = dying._backend.put, iter(range(writes))
    dying._backend.put = lambda *arguments: (next(left), put(*arguments))
    with pytest.raises(StopIteration):
        dying.put_checkpoint(b"the new one")
    assert store.get_checkpoint() == b"the old one"
    store.put_checkpoint(b"a third")
    assert store.get_checkpoint() == b"a third"


@pytest.mark.usefixtures("tiny_pieces")
@pytest.mark.parametrize("newer", [[b"second"], [b"second", b"the third one"]])
def test_a_checkpoint_that_is_replaced_while_it_is_read_is_never_mixed(address, store, newer):
    store.put_checkpoint(b"the first one")
    writer, get, reads = Store(address), store._backend.get, count()

    def get_amid_writes(*arguments):
        for data in newer if next(reads) == 2 else ():
            writer.put_checkpoint(data)
        return get(*arguments)

    store._backend.get = get_amid_writes
    assert store.get_checkpoint() == newer[-1]


def test_a_checkpoint_with_a_lost_piece_is_named(store):
    store.put_checkpoint(b"whole")
    store._backend.erase(["checkpoint-0"])
    with pytest.raises(StoreError, match="lost a part of the newest checkpoint"):
        store.get_checkpoint()


def test_a_thread_that_reads_ahead_gives_the_same_replay_and_passes_on_its_fault(store, batch):
    ahead, direct, threads = make_replay(store), make_replay(store), set()

    def decode(episodes):
        threads.add(threading.current_thread())
        return AlphaZero(GAME, AlgoSettings(), 7).to_positions(episodes)

    for number in (0, 1, 0, 2):
        store.add_episodes(numbered(batch, number))
    with ahead.reading_ahead(decode):
        wait_for(lambda: len(ahead.follow()) or ahead.cursor, "the batches")
    store.add_episodes(numbered(batch, 3))
    ahead.follow(), direct.follow()
    assert threading.current_thread() not in threads
    assert ahead.intake == direct.intake
    drawn = (one.sampler.sample(99, 1, np.random.default_rng(0))[0] for one in (ahead, direct))
    assert np.array_equal(*drawn)

    store._backend.append("episodes", b"damaged")
    with (
        pytest.raises(InputError, match="not a zerodojo episode batch"),
        ahead.reading_ahead(decode),
    ):
        wait_for(lambda: len(ahead.follow()), "the fault")


@pytest.mark.parametrize("number", [-1, 127, 128, 40_000, 0.5, 1e30])
def test_no_number_is_changed_to_save_bytes(batch, number):
    moves = np.full_like(batch.moves, min(number, 2**31 - 1))
    sent = replace(batch, moves=moves, rewards=np.full_like(batch.rewards, number))
    for name, array in vars(Episodes.from_bytes(sent.to_bytes())).items():
        assert (array.dtype, array.tobytes()) == (
            vars(sent)[name].dtype,
            vars(sent)[name].tobytes(),
        )
