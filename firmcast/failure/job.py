"""The failure job of a run."""

import polars as pl

from firmcast.jobs import Output, Runner
from firmcast.panel import Panel
from schemas.settings import Settings


def forecast_failure(
    panel: Panel,
    features: pl.DataFrame,
    origin: int,
    methods: tuple[str, ...],
    settings: Settings,
    run: Runner,
) -> Output:
    return Output()
