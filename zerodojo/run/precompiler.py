"""At a first start, compiles a run's kernels in other processes, and shows who is compiling."""

import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict
from pathlib import Path
from typing import IO

import zerodojo
from zerodojo.base.jit import random_below
from zerodojo.base.kernel_cache import source_digest
from zerodojo.base.timing import COMPILING, usable_cores
from zerodojo.games.rules.game import Rules
from zerodojo.run.config.schema import Config
from zerodojo.run.tracking.terminal import is_terminal, say, show_status

SWITCH = "ZERODOJO_COMPILE_AHEAD"
_SILENCE_SECONDS, _LINE_SECONDS = 2.5, 10.0


class Precompiler(ExitStack):
    """The run itself never waits for it, other than for a kernel that a helper has begun."""

    def __init__(self) -> None:
        super().__init__()
        self._heard: dict[str, float] = {}
        self._kernels = 0
        self._mark: Path | None = None
        self._closed = threading.Event()

    def __enter__(self) -> "Precompiler":
        self.enter_context(COMPILING.reported(lambda count: self.hear("", count)))
        (display := threading.Thread(target=self._show, daemon=True)).start()
        self.callback(display.join)
        self.callback(self._closed.set)
        return self

    def begin(self, config: Config) -> None:
        """Start the helpers, unless an earlier run like this one has compiled everything."""
        is_wanted = usable_cores() > 1 and os.environ.get(SWITCH) != "0"
        if is_wanted and not self._mark and (mark := _mark_for(config)) and not mark.exists():
            self._mark, (reading, writing) = mark, os.pipe()
            with open(writing, "wb") as pipe:
                helpers = [self._start(config, parts, pipe) for parts in _parts_for(config)]
            threading.Thread(target=self._follow, args=(helpers, reading), daemon=True).start()

    def finish(self) -> None:
        """The helpers or the run itself have been through every part."""
        if self._mark:
            with suppress(OSError):
                self._mark.touch()

    def hear(self, who: str, kernels: int) -> None:
        self._kernels += kernels
        self._heard[who] = time.monotonic()

    def _start(self, config: Config, parts: list[str], out: IO[bytes]) -> subprocess.Popen[str]:
        """A fault in it is met by the run too, which explains it. It ends with its input."""
        helper = subprocess.Popen(
            [sys.executable, "-P", "-m", "zerodojo.run.rehearsal", *parts],
            stdin=subprocess.PIPE,
            stdout=out,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": "", "OMP_NUM_THREADS": "1"},
            text=True,
            start_new_session=True,
        )
        assert helper.stdin is not None
        self.callback(helper.stdin.close)
        self.callback(helper.wait)
        self.callback(helper.kill)
        print(json.dumps(asdict(config)), file=helper.stdin, flush=True)
        return helper

    def _follow(self, helpers: list[subprocess.Popen[str]], pipe: int) -> None:
        with open(pipe, errors="replace") as lines:
            for part, _, count in (line.strip().rpartition(" ") for line in lines):
                if count.isdecimal():
                    self.hear(part, int(count))
        if all(helper.wait() >= 0 for helper in helpers):
            self.finish()

    def _show(self) -> None:
        began, told_at = 0.0, -_LINE_SECONDS
        while not self._closed.wait(0.5):
            now, text = time.monotonic(), ""
            busy = [who for who, at in [*self._heard.items()] if now - at < _SILENCE_SECONDS]
            if busy:
                began, names = began or now - 1, ", ".join(filter(None, busy))
                text = f"Compiling for a first start: {now - began:.0f} s, {self._kernels} kernels"
                text += f" ({names})" * bool(names)
            if is_terminal():
                show_status(text)
            elif text and now - told_at >= _LINE_SECONDS:
                told_at = now
                say(text)
        show_status("")


def _parts_for(config: Config) -> list[list[str]]:
    """For each helper. What the first episode needs comes first."""
    is_evaluated = config.evaluation.games or config.evaluation.final_games
    first = ["self-play", *["the evaluator"] * bool(is_evaluated)]
    if "numba" not in config.net.backends or config.backend not in ("auto", "numba"):
        return [first]
    # Inline, the run's own process comes to the network as soon as a helper could.
    return [first, [*["the network"] * (config.cluster.kind != "inline"), "the learner"]]


def _mark_for(config: Config) -> Path | None:
    """A file among the kernels, so that it goes when they do. None if they cannot be kept."""
    if not (folder := random_below._cache.cache_path):  # type: ignore[attr-defined]
        return None
    game, net = config.game.make(), config.net
    try:
        rules = (
            game.compiled.__name__ if isinstance(game, Rules) else source_digest(game.__module__)
        )
    except Exception:  # noqa: BLE001 - the check that comes next explains a fault of the rules
        return None
    tops = zerodojo.base, zerodojo.games, zerodojo.actors, zerodojo.learner
    files = sorted(file for top in tops for file in Path(top.__path__[0]).rglob("*.py"))
    kinds = net.kind, bool(net.loops), config.search.kind, config.algo.kind
    rule = (code := config.code_in("search")) and code.digest
    facts = game.name, rules, rule, kinds, sys.version, [file.stat().st_mtime for file in files]
    return Path(folder, f"rehearsed-{hashlib.sha256(repr(facts).encode()).hexdigest()[:16]}.lock")
