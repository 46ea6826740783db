"""Running jobs and commands under the clock."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread
from typing import Any

import polars as pl
import psutil

from firmcast.jobs import Job, Runner
from tasks.workers import Pool

FIRMCAST = Path(sys.executable).with_name("firmcast")
NO_CACHE = "[compute]\ncache_gb = 0\n"


def machine() -> str:
    memory = psutil.virtual_memory().total / 2**30
    hardware = f"{os.process_cpu_count()} cores, {memory:.0f} GiB, {platform.machine()}"
    return f"{hardware}, Python {platform.python_version()}"


def show(*tables: pl.DataFrame) -> None:
    print(machine())
    with pl.Config(
        tbl_formatting="MARKDOWN",
        tbl_hide_dataframe_shape=True,
        tbl_hide_column_data_types=True,
        tbl_cols=-1,
        tbl_rows=-1,
        tbl_width_chars=200,
        float_precision=3,
    ):
        print(*tables, sep="\n\n")


@contextmanager
def worker_pool(workers: int) -> Iterator[Runner]:
    """The product's worker processes, without Prefect and without the cache."""
    pool = Pool()
    pool.resize(workers)

    def run(jobs: Sequence[Job]) -> list[Any]:
        dearest_first = sorted(range(len(jobs)), key=lambda index: -jobs[index].cost)
        with ThreadPoolExecutor(workers) as threads:
            futures = {index: threads.submit(pool.run, jobs[index]) for index in dearest_first}
        return [futures[index].result() for index in range(len(jobs))]

    try:
        yield run
    finally:
        pool.stop()


@dataclass
class Usage:
    seconds: float = 0
    # The most that all of this process's descendants held at once, not counting mapped libraries.
    peak_gib: float = 0
    # The share of the whole machine's processor time that was in use.
    busy: float = 0


@contextmanager
def measured() -> Iterator[Usage]:
    usage, done = Usage(), Event()

    def watch() -> None:
        pause = 0.03
        while not done.wait(pause := min(1.3 * pause, 0.5)):
            held = 0
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    memory = child.memory_info()
                    held += memory.rss - getattr(memory, "shared", 0)
            usage.peak_gib = max(usage.peak_gib, held / 2**30)

    Thread(target=watch, daemon=True).start()
    psutil.cpu_percent()
    started = time.perf_counter()
    try:
        yield usage
    finally:
        usage.seconds, usage.busy = time.perf_counter() - started, psutil.cpu_percent() / 100
        done.set()


def timed(*command: object, env: dict[str, str] | None = None) -> Usage:
    """Run a command, which must succeed."""
    with tempfile.TemporaryFile("w+") as output:
        with measured() as usage:
            code = subprocess.call(list(map(str, command)), stdout=output, stderr=output, env=env)
        if code:
            output.seek(0)
            raise SystemExit(f"{' '.join(map(str, command))} failed:\n{output.read()[-3000:]}")
    return usage
