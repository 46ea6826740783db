"""Panels and runs that the failure tests share."""

from dataclasses import replace

import polars as pl

from firmcast.failure.job import forecast_failure
from firmcast.features.build import build_features
from firmcast.jobs import run_here
from firmcast.methods.protocol import Training
from firmcast.panel import Panel
from schemas.settings import ModelSettings, Settings


def failure_run(panel, methods=("boosted",), run=run_here, **values):
    settings = Settings(**values)
    origin = panel.origin_year(settings.as_of)
    features = build_features(panel, settings, through=origin)
    return forecast_failure(panel, features, origin, tuple(methods), settings, run)


def panel_of(histories, bankrupt=None, first_year=2001):
    """One letter a year for each firm: P for a profit, L for a loss, 0 for neither, a dot for no filing."""
    rows = [
        {
            "firm_id": firm,
            "year": year,
            "net_profit": {"P": 5.0, "L": -5.0, "0": 0.0}[letter],
            "total_assets": 100.0,
            "bankrupt_year": (bankrupt or {}).get(firm),
        }
        for firm, letters in histories.items()
        for year, letter in enumerate(letters, first_year)
        if letter != "."
    ]
    return Panel.from_long(pl.DataFrame(rows, infer_schema_length=None))


def unrated(panel):
    return replace(panel, ratings=panel.ratings.clear())


def training_of(variables=(), **columns):
    """One row for each of as many firms as the columns are long."""
    rows = pl.DataFrame(columns)
    rows = rows.with_columns(firm_id=pl.int_range(pl.len()).cast(pl.String).str.zfill(5), year=2020)
    return Training(rows, tuple(variables), "failure", ModelSettings())
