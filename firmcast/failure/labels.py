"""What failure is: a net loss in two years running, or bankruptcy.

The logic has three values. NULL means that the filings do not say, and is never counted as healthy.
"""

import polars as pl
from polars import col

from firmcast.features.expressions import lag
from firmcast.panel import Panel
from schemas.failure import HORIZONS


def _loss(ahead: int) -> pl.Expr:
    return lag("loss", -ahead) if ahead else col("loss")


def _two_losses(ahead: int) -> pl.Expr:
    return _loss(ahead - 1) & _loss(ahead)


def _bankrupt(ahead: int) -> pl.Expr:
    return (col("bankrupt_year") <= col("year") + ahead).fill_null(False)


def _label(two_losses: pl.Expr, ahead: int) -> pl.Expr:
    """To be healthy, a firm must still be filing in the last year asked about."""
    failed = two_losses | _bankrupt(ahead)
    return pl.when(failed | _loss(ahead).is_not_null()).then(failed)


def label_rows(panel: Panel, features: pl.DataFrame) -> pl.DataFrame:
    """For each row of `features`, in their order: the firm's state in that year, and what followed.

    A column that ends in _k reads nothing dated more than k years after its row. It is fit for use only
    once that year has passed: before then it is known just for the firms that failed early.
    """
    frame = (
        features.select("firm_id", "year", "position")
        .join(
            panel.statements.select("firm_id", "year", loss=col("net_profit") < 0),
            ["firm_id", "year"],
            how="left",
            maintain_order="left",
        )
        .join(panel.firms.select("firm_id", "bankrupt_year"), "firm_id", how="left", maintain_order="left")
    )
    ahead = {}
    for k in HORIZONS:
        losses = pl.any_horizontal(_two_losses(year) for year in range(1, k + 1))
        failed = _label(losses, k)
        ahead[f"loss_{k}"] = _loss(k)
        # The lender's question, in any of the next k years; and the paper's, in the k-th.
        ahead[f"failed_{k}"] = failed
        ahead[f"in_failure_{k}"] = _label(_two_losses(k), k)
        ahead[f"only_bankrupt_{k}"] = pl.when(failed.is_not_null()).then(failed & ~losses.fill_null(False))
    in_failure = (col("loss") & lag("loss")).fill_null(False) | _bankrupt(0)
    return frame.select("firm_id", "year", bankrupt=_bankrupt(0), in_failure=in_failure, **ahead)
