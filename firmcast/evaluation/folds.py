"""Folds: the one place that decides what a forecast may know."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from firmcast.features.expressions import capped, lag
from schemas.features import BY_TARGET, CAPS, RICH
from schemas.settings import SampleSettings

type Basis = Literal["ahead", "given_sales", "same_year"]

# The variables that each basis takes from the year being forecast. Profit is never among them.
KNOWN_IN_ADVANCE: dict[Basis, tuple[str, ...]] = {
    "ahead": (),
    "given_sales": ("growth",),
    "same_year": ("growth", "fata", "cacl", "leverage", "turnover", "size", "age", "traffic"),
}
# With fewer outcomes than this, no method but `last_year` has anything to learn from.
MIN_TRAINING_ROWS = 10


@dataclass(frozen=True, eq=False)
class Fold:
    """Rows to learn from, with their outcomes, and rows to forecast, without. `year` is each row's origin."""

    target: str
    origin: int
    training: pl.DataFrame
    rows: pl.DataFrame
    # Completes a task's name, after the method: "roa 2019".
    label: str
    # The many RICH variables, which all folds share. The frames above point into it by their column `row`.
    rich: pl.DataFrame | None = None

    def select(self, rows: pl.DataFrame, names: Sequence[str]) -> pl.DataFrame:
        """Those of `names` that the fold has, for some of its rows."""
        own = rows.select(name for name in names if name in rows.columns)
        if self.rich is None:
            return own
        shared = [name for name in names if name in self.rich.columns and name not in rows.columns]
        return own.hstack(self.rich.select(shared)[rows["row"]]) if shared else own


@dataclass(frozen=True)
class Examples:
    """A target's rows, one for each firm and origin year from which it can be forecast."""

    target: str
    inputs: pl.DataFrame
    # Those rows whose next year is known, with `outcome` (capped). Sorted by year, so that each fold's
    # training rows are a slice and not a copy.
    labelled: pl.DataFrame
    # firm_id, year (the one forecast) and its true value, `actual`. No fold holds these.
    actuals: pl.DataFrame
    rich: pl.DataFrame

    def fold(self, origin: int) -> Fold:
        """Train on outcomes through `origin`, and forecast the year after it."""
        training = self.labelled.head(int((self.labelled["year"] < origin).sum()))
        rows = self.inputs.filter(pl.col("year") == origin)
        return Fold(self.target, origin, training, rows, f"{self.target} {origin + 1}", self.rich)

    def backtest_origins(self, origin: int, years: int) -> list[int]:
        """The origins of the last `years` years with outcomes to score and two years of them to train on."""
        counts = self.labelled.group_by("year").len().sort("year").filter(pl.col("year") < origin)
        usable = counts.with_columns(before=pl.col("len").cum_sum() - pl.col("len")).slice(2)
        usable = usable.filter(pl.col("before") >= MIN_TRAINING_ROWS, pl.col("year") >= origin - years)
        return usable["year"].to_list()


def can_forecast(target: str, sample: SampleSettings) -> pl.Expr:
    """Whether a row of features is an origin for this target. It looks at that row's year only."""
    eligible = pl.col(target).is_not_null() & pl.col("in_sample")
    if target == "roe":
        eligible &= pl.col("leverage") <= sample.roe_max_leverage
    return eligible.fill_null(False)


def make_examples(
    features: pl.DataFrame, target: str, sample: SampleSettings, basis: Basis = "ahead"
) -> Examples:
    """The target's rows on a basis. Its own mean_ind, trend, seasonal and residual lose their suffix."""
    frame = (
        features.drop(RICH)
        .with_row_index("row")
        .with_columns(
            *(lag(name, -1).alias(name) for name in KNOWN_IN_ADVANCE[basis]),
            *(pl.col(f"{name}_{target}").alias(name) for name in BY_TARGET),
            eligible=can_forecast(target, sample),
            last=capped(pl.col(target), target),
            last_value=pl.col(target),
            actual=lag(target, -1),
        )
    )
    unused = [*CAPS, *(f"{name}_{each}" for name in BY_TARGET for each in CAPS), "in_sample", "position"]
    frame = frame.drop(unused).filter("eligible").sort("year", "firm_id").drop("eligible")
    known = frame.filter(pl.col("actual").is_not_null())
    return Examples(
        target,
        inputs=frame.drop("actual"),
        labelled=known.with_columns(outcome=capped(pl.col("actual"), target)).drop("actual"),
        actuals=known.select("firm_id", pl.col("year") + 1, "actual"),
        rich=features.select(*RICH),
    )
