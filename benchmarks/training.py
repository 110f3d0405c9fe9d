"""Runs `zerodojo train` and measures its start, its use of the cores and its memory.

python -m benchmarks.training game=sudoku stop.minutes=10 run.dir=runs/sudoku
"""

import json
import statistics
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil

from zerodojo.base.timing import usable_cores
from zerodojo.run.tracking.metrics import read_rows

_SAMPLE_SECONDS = 5


def family_megabytes(root: psutil.Process) -> tuple[float, float]:
    """PSS, which counts a shared page once, and RSS, which counts it in every process."""
    proportional = resident = 0
    with suppress(psutil.NoSuchProcess):
        for process in (root, *root.children(recursive=True)):
            with suppress(psutil.Error):
                memory = process.memory_full_info()
                proportional, resident = proportional + memory.pss, resident + memory.rss
    return proportional / 2**20, resident / 2**20


def main() -> None:
    command = [sys.executable, "-m", "zerodojo", "train", "--json", *sys.argv[1:]]
    started, samples = time.monotonic(), []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as run:
        while run.poll() is None:
            samples.append((time.monotonic() - started, *family_megabytes(psutil.Process(run.pid))))
            time.sleep(_SAMPLE_SECONDS)
        if run.returncode:
            sys.exit(run.returncode)
        summary = json.loads(run.communicate()[0])

    cpu, seconds, start = (
        summary[key] for key in ("cpu_seconds", "seconds", "first_episode_seconds")
    )
    # RSS, as PSS falls whenever another program loads the same libraries.
    by_minute = [
        round(statistics.median(rss for at, _, rss in samples if (at - start) // 60 == minute))
        for minute in range(int(seconds // 60))
    ]
    rows = read_rows(Path(summary["run_dir"]) / "metrics.jsonl")
    sizes = [(row["seconds"], row["replay/positions"]) for row in rows if "replay/positions" in row]
    fullest = max(size for _, size in sizes)
    figures = {
        "first_episode_seconds": start,
        "search_and_training_share": round(
            (cpu["search"] + cpu["training"]) / (seconds * usable_cores()), 3
        ),
        "cpu_seconds": cpu,
        "steps": summary["steps"],
        "positions_per_second": round(summary["positions"] / seconds),
        "slowest_weights_seconds": max(row.get("weights/delay_seconds", 0) for row in rows),
        "peak_pss_mb": round(max(pss for _, pss, _ in samples)),
        "peak_rss_mb": round(max(rss for _, _, rss in samples)),
        "replay_at_its_largest_from_minute": round(
            min(at for at, size in sizes if size >= 0.98 * fullest) / 60, 1
        ),
        "rss_mb_by_minute": by_minute,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
