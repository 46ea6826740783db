"""`blend` on the given_sales basis: the forecast for firms like this one whose sales changed by so much."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from polars import col

from firmcast.evaluation.metrics import summarise_errors, with_errors
from firmcast.methods.blend import centre, roa, roe
from firmcast.methods.protocol import Method, Training, Unsupported
from schemas.features import RICH


@dataclass(frozen=True)
class GivenSales:
    centre: centre.Centre
    # In per cent. None of them for a backtest, where each row brings its true growth.
    growths: tuple[float, ...]

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.centre.predict(rows)

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        """`forecast` at the row's own growth, and a column for each supposed one."""
        supposed = {str(g): self.predict(rows.with_columns(growth=g / 100)) for g in self.growths}
        return pl.DataFrame({"forecast": self.predict(rows), **supposed})


def fit(training: Training, growths: tuple[float, ...]) -> GivenSales:
    if "growth" not in training.variables:
        raise Unsupported("they need revenue for consecutive years")
    return GivenSales(centre.fit(training), growths)


def method(growths: tuple[float, ...]) -> Method:
    return Method(partial(fit, growths=growths), (*RICH, "growth"), cost=3, max_rows=roa.MAX_ROWS)


def scenario_rows(of_roa: pl.DataFrame, rows: pl.DataFrame, target: str) -> pl.DataFrame:
    """firm_id, year, sales_growth and forecast, for those of a target's `rows` that have sales to change."""
    long = of_roa.drop("forecast").unpivot(
        index=["firm_id", "year"], variable_name="sales_growth", value_name="roa"
    )
    selling = rows.filter(col("revenue_share") > 0).select("firm_id", "equity_share")
    joined = long.join(selling, "firm_id", maintain_order="left")
    return joined.select(
        "firm_id", col("year") + 1, col("sales_growth").cast(pl.Float64), forecast=_as(target, col("roa"))
    )


def scenario_accuracy(of_roa: pl.DataFrame, target: str, backtests: pl.DataFrame) -> pl.DataFrame:
    """The errors with true sales growth given, beside last_year's and blend's on the same rows."""
    key = ["firm_id", "year"]
    made = of_roa.select("firm_id", col("year") + 1, forecast=_as(target, col("forecast")))
    actuals = backtests.filter(method="blend").select(*key, "actual")
    scored = with_errors(made.join(actuals, key, maintain_order="left"), target)
    others = dict(
        backtests.join(scored, key, how="semi").group_by("method").agg(col("abs_error").mean()).iter_rows()
    )
    summary = summarise_errors(scored.with_columns(target=pl.lit(target)), ["target"])
    return summary.with_columns(
        (col("mae") / pl.lit(others.get(name) or None)).alias(f"mae_vs_{name}")
        for name in ("last_year", "blend")
    )


def _as(target: str, forecast_of_roa: pl.Expr) -> pl.Expr:
    forecast_of_roa = forecast_of_roa.cast(pl.Float64)
    return forecast_of_roa if target == "roa" else roe.implied_roe(forecast_of_roa)
