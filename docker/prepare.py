"""Runs once before the cluster: makes its secrets, and gives the volumes to its user."""

import os
import secrets
import stat
from pathlib import Path

from zerodojo.run.redis_server import server_settings

SECRETS, REDIS_DATA, RUNS = Path("/secrets"), Path("/data"), Path("/work/runs")
LOCKS, STATE, CHECKOUT_FILE = Path("/locks"), Path("/state"), Path("/compose-file")


def main() -> None:
    owner = int(os.environ["ZERODOJO_UID"]), int(os.environ["ZERODOJO_GID"])
    password = keep_or_make(SECRETS / "redis-password")
    keep_or_make(SECRETS / "ray-token")
    keep_or_make(SECRETS / "web-token")
    host, port = os.environ["REDIS_HOST"], os.environ["REDIS_PORT"]
    (SECRETS / "replay-url").write_text(f"redis://:{password}@{host}:{port}\n")
    settings = server_settings(os.environ["REDIS_BIND"], int(port), password)
    (SECRETS / "redis.conf").write_text(f"{settings}\ndir {REDIS_DATA}\n")
    for secret in SECRETS.iterdir():
        secret.chmod(0o600)
    volumes = (path for root in (REDIS_DATA, LOCKS, STATE) for path in (root, *root.rglob("*")))
    for path in (*SECRETS.iterdir(), *volumes):
        os.lchown(path, *owner)
    share_runs(*owner)


def keep_or_make(path: Path) -> str:
    if not path.exists() or not path.read_text().strip():
        path.write_text(secrets.token_hex(32))
    return path.read_text().strip()


def share_runs(user: int, group: int) -> None:
    """Let both the checkout's owner and the containers make folders in `runs`."""
    # Docker makes a missing `runs` as root.
    owner = RUNS.stat().st_uid or CHECKOUT_FILE.stat().st_uid
    if owner == user:
        os.chown(RUNS, owner, -1)
    else:
        os.chown(RUNS, owner, group)
        RUNS.chmod(RUNS.stat().st_mode | stat.S_IRWXG)


if __name__ == "__main__":
    main()
