"""The compose cluster, for real, from a copy of the checkout. Run by `make test-cluster`."""

import json
import os
import secrets
import shutil
import subprocess

import pytest
import redis

from tests.runs import SMALL
from tests.support import ROOT, json_lines, need, wait_for
from tests.zerodojo.web.serving import ask, free_port
from zerodojo.run.tracking.metrics import read_rows

pytestmark = pytest.mark.docker
IMAGE = "zerodojo-test"


def docker(*arguments):
    return subprocess.check_output(["docker", *arguments], text=True).strip()


class Cluster:
    def __init__(self, folder):
        self.folder, self.name = folder, f"zdtest{secrets.token_hex(4)}"
        self.files = ["docker-compose.yml"]
        self.env = os.environ | {
            "COMPOSE_PROJECT_NAME": self.name,
            "ZERODOJO_IMAGE": IMAGE,
            "REDIS_PORT": free_port(),
            "RAY_PORT": free_port(),
            "WEB_PORT": free_port(),
            "HEAD_CPUS": "1",
            "WORKER_CPUS": "1",
            "WANDB_API_KEY": "passed-through",
            "WANDB_BASE_URL": "http://127.0.0.1:1",
        }

    def compose(self, *arguments, status=0):
        command = "docker", "compose", *(f"--file={name}" for name in self.files), *arguments
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr[-4000:]
        return done

    def on_head(self, *arguments, status=0):
        return self.compose("exec", "-T", "head", *arguments, status=status)

    def train(self, name, *options):
        return self.on_head("zerodojo", "train", *SMALL, f"run.dir=runs/{name}", *options)

    def scale(self, workers):
        self.compose("up", "-d", "--wait", f"--scale=worker={workers}")

    def latest(self, name, key):
        rows = [
            row for row in read_rows(self.folder / "runs" / name / "metrics.jsonl") if key in row
        ]
        return rows[-1][key] if rows else 0

    def wait_for_pool(self, name, size):
        def is_whole():
            return self.latest(name, "actors/alive") == self.latest(name, "actors/wanted") == size

        wait_for(is_whole, f"a pool of {size}", 180)
        self.wait_for_steps(name)

    def wait_for_steps(self, name):
        steps = self.latest(name, "steps")
        wait_for(lambda: self.latest(name, "steps") > steps + 20, "more steps")

    def summary(self, name):
        return json.loads((self.folder / "runs" / name / "summary.json").read_text())


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    need(shutil.which("docker"), "Docker")
    cluster = Cluster(tmp_path_factory.mktemp("clone"))
    for name in subprocess.check_output(["git", "ls-files"], cwd=ROOT, text=True).splitlines():
        (cluster.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, cluster.folder / name)
    try:
        cluster.compose("up", "-d", "--wait")
        yield cluster
    finally:
        cluster.compose("down", "--volumes", "--timeout=1")
        # So that the next test run builds its own code. The layers stay, as its cache.
        subprocess.run(["docker", "rmi", "--no-prune", IMAGE], check=False)


def test_it_comes_up_healthy_without_root_and_refuses_strangers(cluster):
    containers = json_lines(cluster.compose("ps", "--format=json").stdout)
    services = sorted(one["Service"] for one in containers)
    assert services == ["head", "redis", "web", "worker", "worker"]
    assert {one["Health"] for one in containers} == {"healthy"}
    for one in containers:
        assert set(docker("top", one["Name"], "-o", "uid,pid").split()[2::2]) == {"1000"}
        assert {port["URL"] for port in one["Publishers"] if port["PublishedPort"]} <= {"127.0.0.1"}

    with pytest.raises(redis.AuthenticationError):
        redis.Redis("127.0.0.1", int(cluster.env["REDIS_PORT"]), retry=None).ping()
    stranger = "env", "RAY_AUTH_TOKEN=wrong", "zerodojo", "train", *SMALL
    assert "cannot be joined" in cluster.on_head(*stranger, status=2).stderr
    assert cluster.on_head("printenv", "WANDB_API_KEY").stdout == "passed-through\n"


def test_the_web_app_asks_for_its_token_and_can_train_on_the_cluster(cluster):
    url = f"http://127.0.0.1:{cluster.env['WEB_PORT']}/runs"
    token = cluster.compose("exec", "-T", "web", "cat", "/secrets/web-token").stdout.strip()
    assert ask(url).status == 401
    assert ask(url, {"Authorization": f"Bearer {token}"}).status == 200

    options = [*SMALL[1:], "stop.steps=20", "run.dir=runs/from-web"]
    script = f"import zerodojo; zerodojo.train('connect4', *{options})"
    cluster.compose("exec", "-T", "web", "python", "-c", script)
    summary = cluster.summary("from-web")
    assert (summary["cluster"], summary["steps"]) == ("attach", 20)


def test_a_detached_run_follows_the_workers_shares_them_and_outlives_down(cluster):
    cluster.train("long", "--detach", "stop.minutes=60")
    cluster.wait_for_pool("long", 3)
    for workers in (3, 1):
        cluster.scale(workers)
        cluster.wait_for_pool("long", workers + 1)

    (other,) = json_lines(
        cluster.train("short", "game=figure_sudoku", "stop.steps=50", "--json").stdout
    )
    assert (other["game"], other["cluster"], other["steps"]) == ("figure_sudoku", "attach", 50)
    cluster.compose("kill", "redis")
    cluster.compose("start", "redis")
    cluster.wait_for_steps("long")

    cluster.compose("down", "--timeout=1")
    before = cluster.summary("long")
    cluster.scale(1)
    resumed = cluster.on_head("zerodojo", "resume", "runs/long", "stop.steps=20")
    assert "starts empty" not in resumed.stderr
    assert cluster.summary("long")["steps"] >= before["steps"] + 20
    assert cluster.latest("long", "replay/positions") > 1000


def test_an_own_game_needs_no_trust_after_the_containers_are_replaced(cluster):
    shutil.copy(ROOT / "examples" / "dots_and_boxes.py", cluster.folder / "runs" / "mine.py")
    cluster.train("own", "game=runs/mine.py", "stop.steps=5")
    cluster.compose("down", "--timeout=1")
    cluster.scale(1)
    cluster.on_head("zerodojo", "resume", "runs/own", "stop.steps=5")
    assert cluster.summary("own")["steps"] == 10


def test_the_same_image_joins_from_another_network(cluster):
    """A network of the test's own stands for the LAN, and a container on it for another machine."""
    lan, guest = f"{cluster.name}-lan", f"{cluster.name}-guest"
    cluster.compose("down", "--timeout=1")
    docker("network", "create", lan)
    try:
        address = docker("network", "inspect", lan, "--format={{(index .IPAM.Config 0).Gateway}}")
        cluster.files.append("docker/compose.lan.yml")
        cluster.env["ZERODOJO_ADDRESS"] = address
        cluster.scale(1)
        token = cluster.on_head("cat", "/secrets/ray-token").stdout.strip()
        variables = (
            f"-eZERODOJO_HEAD={address}:6381",
            f"-eRAY_AUTH_TOKEN={token}",
            "-eZERODOJO_CPUS=1",
        )
        docker(
            "run",
            "-d",
            "--init",
            f"--name={guest}",
            f"--network={lan}",
            "--shm-size=512m",
            *variables,
            IMAGE,
        )
        cluster.train("wide", "--detach", "stop.minutes=60")
        cluster.wait_for_pool("wide", 3)
        assert "SelfPlayRole" in docker("top", guest)
        cluster.on_head("zerodojo", "stop", "runs/wide")
        assert cluster.summary("wide")["status"] == "interrupted"
    finally:
        subprocess.run(["docker", "rm", "--force", guest], check=False)
        cluster.compose("down", "--timeout=1")
        docker("network", "rm", lan)
