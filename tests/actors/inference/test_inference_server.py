"""Inference servers as real processes, with a CPU back end in the card's place."""

import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.support import ROOT, random_states, wait_for
from tests.torch_support import cuda
from zerodojo import make_game
from zerodojo.actors.inference.chooser import LocalNetwork, exact_backend
from zerodojo.actors.inference.remote import RemoteBackend, receive_request, send_request
from zerodojo.actors.inference.server import InferenceServer
from zerodojo.learner.nets.build import untrained_model
from zerodojo.learner.nets.settings import NetSettings
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import ControlState, Store

GAME, NET = make_game("connect4"), NetSettings(blocks=1, width=8)
OBSERVATIONS = GAME.observe(random_states(GAME, 40))
MODELS = {version: untrained_model(GAME, NET, version) for version in (1, 2, 3)}
SERVE = """
import sys
from zerodojo import make_game
from zerodojo.actors.inference.chooser import BackendChooser
from zerodojo.actors.inference.chooser import LocalNetwork
from zerodojo.actors.inference.server import InferenceServer
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store
path, backend, index = sys.argv[1:]
game, store = make_game("connect4"), Store(StoreAddress("sqlite", path, "test"))
network = LocalNetwork(BackendChooser(game, backend), lambda _: store.get_weights(), None)
InferenceServer(game, network, store, "127.0.0.1", 64, int(index)).run()
"""


@pytest.fixture
def store(tmp_path):
    store = Store(StoreAddress("sqlite", str(tmp_path / "store"), "test"))
    store.put_control(ControlState(servers=1))
    publish(store, 1)
    yield store
    store.put_control(ControlState(stop=True))


@pytest.fixture
def serve(store, tmp_path):
    servers = []

    def start(index=0, backend="onnx"):
        before = store.get_servers()[index]
        command = sys.executable, "-c", SERVE, tmp_path / "store", backend, str(index)
        servers.append(subprocess.Popen(command, cwd=ROOT))
        wait_for(lambda: store.get_servers()[index] != before, "the server")
        return servers[-1]

    yield start
    for server in servers:
        server.kill()
        server.wait()


def publish(store, version):
    store.put_weights(version, MODELS[version].to_bytes())


def version_of(remote):
    """Of the weights that gave its last answer."""
    remote.refresh(0, None)
    return remote.version


def assert_right(remote, rows, tolerance=1e-5):
    found = remote(OBSERVATIONS[rows])
    expected = exact_backend(GAME, MODELS[version_of(remote)])(OBSERVATIONS[rows])
    for one, other in zip(found, expected, strict=True):
        np.testing.assert_allclose(one, other, atol=tolerance)


@pytest.mark.parametrize("backend", ["onnx", pytest.param("torch-cuda", marks=cuda)])
def test_each_actor_gets_its_own_answers_while_the_weights_change(store, serve, backend):
    serve(backend=backend)

    tolerance = 0.02 if "cuda" in backend else 1e-5

    def ask(actor):
        remote, rng = RemoteBackend(GAME, NET, store, actor), np.random.default_rng(actor)

        def has_the_last_weights():
            assert_right(remote, rng.integers(40, size=rng.integers(1, 90)), tolerance)
            if not actor and version_of(remote) < 3:
                publish(store.twin(), version_of(remote) + 1)
            return version_of(remote) == 3

        wait_for(has_the_last_weights, "the last weights", 60)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(ask, range(3)))


def test_an_actor_goes_to_another_server_or_waits_for_a_new_one(store, serve):
    store.put_control(ControlState(servers=2))
    first, second, remote = serve(0), serve(1), RemoteBackend(GAME, NET, store, 0)
    for server in (first, second):
        assert_right(remote, slice(9))
        server.kill()
        server.wait()
    with ThreadPoolExecutor(1) as pool:
        asked = pool.submit(assert_right, remote, slice(5))
        serve(1)
        asked.result(60)


def test_a_server_outlives_broken_actors_and_ignores_those_without_its_key(store, serve):
    serve()
    (address,) = store.get_servers()
    key, place = bytes.fromhex(address.key), (address.host, address.port)
    with socket.create_connection(place) as stranger:
        stranger.sendall(bytes(len(key)))
        assert stranger.recv(1) == b""
    with socket.create_connection(place) as dying:
        dying.sendall(key)
        send_request(dying, OBSERVATIONS)
    with socket.create_connection(place) as stalled:
        stalled.sendall(key + b"\x09")
        assert_right(RemoteBackend(GAME, NET, store, 0), slice(7))


class Gated:
    """A chooser and its back end, which tell the test of their work and wait for it."""

    name, notices, observe = "gated", (), staticmethod(GAME.observe)

    def __init__(self):
        self.may_load, self.may_run = threading.Semaphore(1), threading.Event()
        self.loads, self.batches = 0, []

    def load(self, model, states):
        self.loads += 1
        self.may_load.acquire()
        return self

    def __call__(self, observations):
        self.batches.append(len(observations))
        self.may_run.wait()
        return np.zeros((len(observations), 7)), np.zeros((len(observations), 2))


def test_waiting_requests_share_a_batch_and_slow_weights_hold_none_up(store):
    gated, own = Gated(), store.twin()
    network = LocalNetwork(gated, lambda _: own.get_weights(), None)
    server = InferenceServer(GAME, network, own, "127.0.0.1", 25, 0)
    threading.Thread(target=server.run, daemon=True).start()
    remote = RemoteBackend(GAME, NET, store, 0)
    wait_for(lambda: store.get_servers()[0], "the server")
    publish(store, 2)
    wait_for(lambda: gated.loads == 2, "the second load")
    with ThreadPoolExecutor(7) as pool:
        for count in range(1, 8):
            pool.submit(remote, OBSERVATIONS[:10])
            wait_for(lambda n=count: len(gated.batches) + len(server._requests) == n, "a request")
            wait_for(lambda n=count: len(gated.batches) == min(n, 2), "a runner")
        gated.may_run.set()
    assert (sorted(gated.batches), version_of(remote)) == ([10, 10, 10, 20, 20], 1)
    gated.may_load.release()
    wait_for(lambda: remote(OBSERVATIONS) and version_of(remote) == 2, "the new weights")


SHAPES = st.tuples(st.integers(1, 5), st.integers(1, 3), st.integers(1, 7))


@given(
    arrays(np.uint8, SHAPES, elements=st.integers(0, 1))
    | arrays(st.sampled_from([np.uint8, np.int64]), SHAPES)
    # Torch may have set this process to flush subnormals to zero.
    | arrays(np.float32, SHAPES, elements=st.integers(-999, 999).map(lambda n: n / 8))
)
def test_observations_arrive_as_they_were_sent(observations):
    one, other = socket.socketpair()
    with one, other:
        send_request(one, observations)
        received = receive_request(other, observations[0])
    assert (received.shape, received.tobytes()) == (observations.shape, observations.tobytes())
