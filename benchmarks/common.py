"""Options and timing that the benchmarks share."""

import re
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

Table = list[dict[str, Any]]
ROOT = Path(__file__).parent.parent


@dataclass(frozen=True)
class Options:
    """`only` keeps the rows whose name contains one of its words."""

    out: Path
    manual_dir: str | None = None
    data_dir: str | None = None
    only: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()

    def wants(self, name: str) -> bool:
        return not self.only or any(word in name for word in self.only)

    @property
    def places(self) -> list[str]:
        given = {"--manual-dir": self.manual_dir, "--data-dir": self.data_dir}
        return [f"{option}={value}" for option, value in given.items() if value]


def alternate(jobs: Mapping[str, Callable[[], object]], rounds: int = 7, warm_up: int = 2) -> dict[str, float]:
    """Median seconds of each job. They take turns, so that a change in the machine's load meets all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(warm_up + rounds):
        for name, job in jobs.items():
            began = time.perf_counter()
            job()
            seconds[name].append(time.perf_counter() - began)
    return {name: statistics.median(times[warm_up:]) for name, times in seconds.items()}


def _watch_peaks(process: psutil.Popen, peaks: dict[int, int], done: threading.Event) -> None:
    """Linux's own record of each process's peak. `ru_maxrss` would start from this process's, and omit workers."""
    while not done.wait(0.05):
        with suppress(psutil.Error, OSError):
            for each in (process, *process.children(recursive=True)):
                if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{each.pid}/status").read_text()):
                    peaks[each.pid] = int(found[1]) * 1024


def python(*arguments: object) -> tuple[float, float]:
    """Runs Python anew, and returns its seconds and the sum of its and its workers' peak resident GB."""
    began, peaks, done = time.perf_counter(), dict[int, int](), threading.Event()
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE, cwd=ROOT)
    threading.Thread(target=_watch_peaks, args=(process, peaks, done), daemon=True).start()
    process.communicate()
    done.set()
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return time.perf_counter() - began, sum(peaks.values()) / 1e9


def command(*arguments: object) -> tuple[float, float]:
    return python("-m", "skepcaps", *arguments)
