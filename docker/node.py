"""A container's Ray node: `head`, `worker` or `web` starts it; `check` tells if it is well."""

import os
import socket
import subprocess
import sys

import psutil

from zerodojo.run.cluster import NODE_ENVIRONMENT, OBJECT_STORE_BYTES


def address_in(variable: str) -> tuple[str, int]:
    host, _, port = os.environ[variable].rpartition(":")
    return socket.gethostbyname(host), int(port)


def own_address() -> str:
    """The address by which the head sees this node. Ray would aim at a public host to find one."""
    with socket.socket(type=socket.SOCK_DGRAM) as probe:
        probe.connect(address_in("ZERODOJO_HEAD"))
        return str(probe.getsockname()[0])


def ray_command(role: str) -> list[str]:
    host, port = address_in("ZERODOJO_HEAD")
    # Every container sees all of the machine's cores; the default three take a third each.
    cpus = os.environ.get("ZERODOJO_CPUS") or str(max(1, len(os.sched_getaffinity(0)) // 3))
    options = [
        "--block",
        "--disable-usage-stats",
        f"--node-ip-address={own_address()}",
        f"--object-store-memory={OBJECT_STORE_BYTES}",
        # Any free ports, so that several nodes can share the host's network.
        "--min-worker-port=0",
        "--max-worker-port=0",
        "--dashboard-agent-listen-port=0",
    ]
    if cpus != "all":
        options.append(f"--num-cpus={cpus}")
    if role == "head":
        options += ["--head", f"--port={port}", "--include-dashboard=false"]
    else:
        options.append(f"--address={host}:{port}")
    return ["ray", "start", *options]


def start(role: str) -> None:
    os.environ.update(NODE_ENVIRONMENT | dict(os.environ))
    if role != "web":
        os.execvp("ray", ray_command(role))
    host, port = address_in("ZERODOJO_WEB")
    serve = ["zerodojo", "serve", f"--host={host}", f"--port={port}", "--no-browser"]
    both = [subprocess.Popen(command) for command in (ray_command(role), serve)]
    # When either ends, so does the container, and Docker starts both again.
    os.wait()
    for process in both:
        process.terminate()
    sys.exit(1)


def check() -> None:
    socket.create_connection(address_in("ZERODOJO_HEAD"), timeout=3).close()
    if "ZERODOJO_WEB" in os.environ:
        socket.create_connection(address_in("ZERODOJO_WEB"), timeout=3).close()
    raylets = [
        process for process in psutil.process_iter(["name"]) if process.info["name"] == "raylet"
    ]
    if not any(one.status == "LISTEN" for raylet in raylets for one in raylet.net_connections()):
        sys.exit("the raylet is not listening")


if __name__ == "__main__":
    check() if sys.argv[1] == "check" else start(sys.argv[1])
