"""A whole run, from a panel to the rows that are published."""

import logging

from firmcast.failure.job import forecast_failure
from firmcast.features.build import build_features
from firmcast.jobs import Output, Runner
from firmcast.panel import Panel
from firmcast.profitability import forecast_profitability
from firmcast.selection import choose_methods
from firmcast.support import missing_inflation, missing_inputs
from schemas.errors import UserError
from schemas.settings import Settings

log = logging.getLogger("firmcast")


def forecast_all(panel: Panel, origin: int, settings: Settings, run: Runner) -> Output:
    """Rebuild the features, then backtest and retrain each job that the settings ask for."""
    log.info("Building features through %d", origin)
    features = build_features(panel, settings, through=origin)
    output = Output({"features": features})
    output.notes += missing_inputs(panel, origin) + missing_inflation(panel, origin, settings.features)
    for job, methods in zip(
        (forecast_profitability, forecast_failure), choose_methods(settings), strict=True
    ):
        if methods:
            output += job(panel, features, origin, methods, settings, run)
    if not output.published:
        raise UserError("There is nothing to publish. " + " ".join(output.notes))
    return output
