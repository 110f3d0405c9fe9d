"""Redis as a provider sets it up, on real servers of our own."""

import os
import socket
import subprocess
from contextlib import suppress
from urllib.parse import quote

import pytest
import redis
from hypothesis import given
from hypothesis import strategies as st

from tests.support import wait_for
from zerodojo import InputError
from zerodojo.learner.settings import ReplaySettings
from zerodojo.run.store_host import choose_backend, hosted_store
from zerodojo.store.backend import StoreAddress, StoreError, without_password
from zerodojo.store.store import Store


def accept(url):
    settings = ReplaySettings(url=url)
    settings.check()
    return choose_backend(settings, None, print)


@pytest.fixture
def admin(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        yield client


@pytest.fixture
def silent_port():
    """Ours for as long as the test lasts, and nothing answers on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


@pytest.mark.parametrize("policy", ["volatile-lru", "volatile-ttl"])
def test_eviction_of_keys_with_an_expiry_is_accepted(redis_server, admin, policy):
    admin.config_set("maxmemory-policy", policy)
    assert accept(redis_server.url) == "redis"
    store = Store(StoreAddress("redis", redis_server.url, "test"))
    store.put_checkpoint(b"x")
    store.add_event("note")
    store.check()
    assert {admin.ttl(key) for key in admin.scan_iter()} == {-1}


def test_a_server_that_denies_info_is_accepted_and_asked_only_once(redis_server, admin):
    admin.execute_command("ACL", "SETUSER", "default", "-info", "-config")
    assert accept(redis_server.url) == "redis"
    store = Store(StoreAddress("redis", redis_server.url, "test"))
    for _ in range(5):
        store.check()
    assert sum(entry["count"] for entry in admin.acl_log() if entry["object"] == "info") == 2


def test_a_write_waits_out_a_failover_on_a_new_connection(redis_server, admin, silent_port):
    connections = []

    def promote_at_the_third_try(_seconds, cause):
        assert isinstance(cause, redis.ReadOnlyError)
        connections.append(admin.info("stats")["total_connections_received"])
        if len(connections) == 3:
            admin.replicaof("NO", "ONE")

    store = Store(StoreAddress("redis", redis_server.url, "test"), promote_at_the_third_try)
    admin.replicaof("127.0.0.1", silent_port)
    with pytest.raises(InputError, match="read only replica"):
        accept(redis_server.url)
    store.add_event("note")
    assert store.take_events() == [{"kind": "note"}]
    assert len(set(connections)) == 3


@pytest.mark.parametrize("has_slots", [False, True])
def test_redis_cluster_is_refused_by_name(redis_program, tmp_path, has_slots):
    if b" v=6." in subprocess.check_output([redis_program, "--version"]):
        pytest.skip("the set-up needs Redis 7")
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        port, bus = one.getsockname()[1], two.getsockname()[1]
    options = f"--bind 127.0.0.1 --port {port} --cluster-enabled yes --cluster-port {bus}"
    client = redis.Redis.from_url(url := f"redis://127.0.0.1:{port}")

    def answers():
        with suppress(redis.ConnectionError):
            return client.ping()

    with subprocess.Popen([redis_program, *options.split()], cwd=tmp_path) as server, client:
        try:
            wait_for(answers, "Redis")
            if has_slots:
                client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
            with pytest.raises(InputError, match="Redis Cluster is not supported"):
                accept(url)
        finally:
            server.kill()


def test_a_checkpoint_may_be_larger_than_a_value_of_redis(redis_server, admin):
    admin.config_set("proto-max-bulk-len", "20mb")
    store, data = Store(StoreAddress("redis", redis_server.url, "test")), os.urandom(40 * 2**20)
    for _ in range(2):
        store.put_checkpoint(data)
    assert store.get_checkpoint() == data
    assert len(admin.keys("*checkpoint*")) == 1
    store.erase()
    assert admin.keys() == []


PASSWORDS = st.lists(st.sampled_from([*"/?#[]@&=:% ", "QQ", "QQ"]), min_size=1).map("".join)


@given(PASSWORDS)
def test_no_part_of_a_password_is_shown(password):
    for form in ("redis://me:{}@localhost:1/0", "unix://:{}@/s", "unix:///s?db=1&password={}"):
        assert "Q" not in without_password(form.format(password))


@pytest.mark.parametrize("password", ["QQ/QQ", "QQ?QQ", "QQ#QQ", "[QQ]", "QQ@QQ/QQ", "QQ&QQ=QQ"])
def test_a_password_works_once_encoded_and_no_refusal_quotes_it(
    refused, redis_server, admin, password
):
    admin.config_set("requirepass", password)
    place = f"127.0.0.1:{redis_server.port}"
    assert accept(f"redis://:{quote(password, safe='')}@{place}") == "redis"
    raw = (
        f"redis://{place}?password={password}"
        if "&" in password
        else f"redis://:{password}@{place}"
    )
    message = refused("train", "game=connect4", f"replay.url={raw}")
    assert "percent-encode" in message
    assert "Q" not in message
    for typo in ("replay.ulr", "replay_url", "+replay.url", "replay"):
        assert "Q" not in refused("train", "game=connect4", f"{typo}={raw}")


def test_a_log_is_trimmed_where_xtrim_takes_no_id_as_in_redis_6_0(redis_server, monkeypatch):
    def refuse(client, key, **_):
        client.execute_command("XTRIM", key, "UNKNOWN", 0)

    monkeypatch.setattr(redis.Redis, "xtrim", refuse)
    backend = Store(StoreAddress("redis", redis_server.url, "test"))._backend
    cursors = [backend.append("log", b"%d" % number) for number in range(200)]
    for through in (149, 150, 199):
        backend.trim("log", cursors[through])
        assert [cursor for cursor, _ in backend.read("log", 0, 999)] == cursors[through + 1 :]
    assert backend.append("log", b"") > cursors[-1]


def test_a_private_server_obeys_no_dangerous_command_in_its_file(redis_program, tmp_path):
    words = "CONFIG", "SET", "maxmemory", "12345678"
    command = "*4\r\n" + "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
    (tmp_path / "appendonly.aof").write_bytes(command.encode())
    with (
        pytest.raises(StoreError, match=r"did not start: .*Unknown command"),
        hosted_store("redis", None, tmp_path, "test"),
    ):
        pass
