"""Options and timing that the benchmarks share."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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


def finish(process: subprocess.Popen[Any]) -> float:
    """Waits for a process and returns its peak resident GB."""
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, process.args)
    return usage.ru_maxrss * 1024 / 1e9


def python(*arguments: object) -> tuple[float, float]:
    """Runs Python in a new process, and returns its seconds and peak resident GB."""
    began = time.perf_counter()
    peak = finish(subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, cwd=ROOT))
    return time.perf_counter() - began, peak


def command(*arguments: object) -> tuple[float, float]:
    return python("-m", "skepcaps", *arguments)
