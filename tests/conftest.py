import atexit
import gc
import os
import shutil
import signal
import tempfile

import pytest
from hypothesis import settings

from tests.support import SHARED_DATA, need
from zerodojo.run.redis_server import RedisServer, find_server
from zerodojo.store.backend import StoreAddress
from zerodojo.store.store import Store

pytest_plugins = ["tests.commands"]
# A worker soon holds millions of objects, which the collector would keep going through.
gc.set_threshold(20_000)
# In the background or under nohup these are ignored, and the tests' commands would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)
# The tests keep every core busy, and most of their runs need few of the kernels.
os.environ["ZERODOJO_COMPILE_AHEAD"] = "0"
# The code of the tests' runs must not become trusted for the user.
os.environ["XDG_STATE_HOME"] = tempfile.mkdtemp(prefix="zerodojo-state-")
atexit.register(shutil.rmtree, os.environ["XDG_STATE_HOME"], ignore_errors=True)
# A first call may compile a kernel, so no example has a deadline.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def redis_program():
    return need(find_server(), "redis-server or valkey-server")


@pytest.fixture
def redis_server(redis_program, tmp_path):
    server = RedisServer(redis_program, tmp_path / "redis")
    yield server
    server.stop()


@pytest.fixture(params=["redis", "sqlite"])
def address(request, tmp_path):
    """Every test that takes this, or `store`, runs against both stores."""
    if request.param == "redis":
        return StoreAddress("redis", request.getfixturevalue("redis_server").url, "test")
    return StoreAddress("sqlite", str(tmp_path / "replay.sqlite"), "test")


@pytest.fixture
def store(address):
    store = Store(address)
    yield store
    store.close()


@pytest.fixture(scope="session")
def data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the outside test data in ../shared/data is absent")
    return SHARED_DATA
