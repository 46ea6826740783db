"""Estimate a register's fitting time on a cluster, from task times measured on two smaller panels.

    python -m benchmarks.cluster [--firms 3000000] [--workers 8,32] [--measure 70000,210000]

It runs `blend` and `boosted` on both panels. Each is large enough to fill the training samples, so a task's
time is a straight line in the number of firms. The tasks of each stage are then dealt to the workers, longest
first. Tasks that give drivers are split as a run splits them. Loading, features, storing and the network are
not counted.
"""

import argparse
import math
import time
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import polars as pl
from polars import col

from benchmarks.running import show, worker_pool
from firmcast.evaluation.fitting import EXPLAINED_PER_JOB
from firmcast.jobs import Job
from firmcast.synthetic.panel import synthetic_panel
from firmcast.yearly import forecast_all
from schemas.settings import Settings
from tasks.workers import affordable_workers

SETTINGS = Settings(methods=("blend", "boosted"))


def clocked(job: Job) -> tuple[Any, float]:
    started = time.perf_counter()
    return job(), time.perf_counter() - started


def task_seconds(firms: int) -> pl.DataFrame:
    """Each task's stage, seconds and whether it gives drivers, and how many firms filed in the last year."""
    panel, stages = synthetic_panel(firms, years=8), []

    def run(jobs: Sequence[Job]) -> list[Any]:
        done = pool([replace(job, function=clocked, arguments=(job,)) for job in jobs])
        stages.append(
            [
                {"stage": len(stages), "task": job.name, "explains": job.arguments[-1], "seconds": seconds}
                for job, (_, seconds) in zip(jobs, done, strict=True)
            ]
        )
        return [result for result, _ in done]

    with worker_pool(affordable_workers(0)) as pool:
        forecast_all(panel, origin := panel.origin_year(), SETTINGS, run)
    return pl.DataFrame(list(chain(*stages))).with_columns(firms=panel.filings()[origin])


def finish_time(seconds: list[float], workers: int) -> float:
    busy = [0.0] * workers
    for task in sorted(seconds, reverse=True):
        busy[busy.index(min(busy))] += task
    return max(busy)


def numbers(text: str) -> list[int]:
    return [int(number) for number in text.split(",")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--firms", type=int, default=3_000_000, help="that file each year")
    parser.add_argument("--workers", type=numbers, default="2,8,32")
    parser.add_argument("--measure", type=numbers, default="70000,210000", help="the two panels' firms")
    options = parser.parse_args()
    small, large = map(task_seconds, options.measure)
    per_firm = (col("seconds") - col("seconds_small")).clip(0) / (col("firms") - col("firms_small"))
    parts = pl.when("explains").then(math.ceil(options.firms / EXPLAINED_PER_JOB)).otherwise(1)
    seconds = col("seconds") + per_firm * (options.firms / parts - col("firms"))
    tasks = large.join(small, ["stage", "task"], suffix="_small").select(
        "stage", "task", seconds, parts=parts
    )
    stages = tasks.group_by("stage").agg(col("seconds").repeat_by("parts").explode())["seconds"].to_list()
    minutes = [sum(finish_time(stage, workers) for stage in stages) / 60 for workers in options.workers]
    show(tasks.top_k(6, by="seconds"), pl.DataFrame({"workers": options.workers, "minutes": minutes}))


if __name__ == "__main__":
    main()
