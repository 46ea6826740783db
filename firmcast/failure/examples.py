"""Failure's folds: the one place that decides what a score may know."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import Self

import polars as pl
from polars import col

from firmcast.evaluation.fitting import KEY
from firmcast.evaluation.folds import Fold
from firmcast.failure.labels import label_rows
from firmcast.failure.ratings import sell_shares
from firmcast.failure.ratios import RATIOS, ratios_of
from firmcast.failure.sampling import at_most, balanced, deal_firms
from firmcast.panel import Panel
from schemas.failure import HORIZONS
from schemas.settings import ModelSettings

TARGET = "failure"
# A horizon needs this many firms that failed, and as many that did not, to learn from.
MIN_FIRMS = 10
# These bound the time and memory of a fit, however large the panel. The paper trains on 80 + 80 at most.
BALANCED_EACH = 400
MAX_HISTORY_ROWS = 100_000
FIRM_GROUPS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Rows to score, and rows to learn from as they were known at `origin`."""

    origin: int
    horizons: tuple[int, ...]
    # None for the scores that are published.
    validation: str | None
    rows: pl.DataFrame
    # Rows of `Examples.labels`. Their labels are read only through `known`.
    history: pl.DataFrame
    label: str


def known(name: str, ahead: int, origin: int) -> pl.Expr:
    """A label, where the year that it looks ahead to had ended by the origin."""
    return pl.when(col("year") + ahead <= origin).then(col(f"{name}_{ahead}"))


def labelled(rows: pl.DataFrame, horizon: int, origin: int) -> pl.DataFrame:
    """Those rows not yet in failure whose `outcome` at this horizon was known at the origin."""
    outcomes = rows.filter(~col("in_failure")).select(*KEY, "row", outcome=known("failed", horizon, origin))
    return outcomes.drop_nulls("outcome")


def firm_counts(rows: pl.DataFrame) -> tuple[int, int]:
    """How many firms have a failed `outcome`, and how many a healthy one."""
    firm = col("firm_id")
    counts = rows.select(
        failed=firm.filter("outcome").n_unique(), healthy=firm.filter(~col("outcome")).n_unique()
    )
    return counts.item(0, "failed"), counts.item(0, "healthy")


@dataclass(frozen=True)
class Examples:
    # firm_id, year and the variables, for each row of the features. Folds copy only the rows that they use.
    inputs: pl.DataFrame
    # The labels of the rows in the sample that have an ROA, by year and firm; `row` points into `inputs`.
    labels: pl.DataFrame
    # The first year with a broker's call that counts.
    first_rated: int | None
    seed: int

    @classmethod
    def build(
        cls, panel: Panel, features: pl.DataFrame, variables: Collection[str], settings: ModelSettings
    ) -> Self:
        calls = sell_shares(panel, settings.brokers)
        inputs = features.select(KEY).join(calls, KEY, how="left", maintain_order="left")
        inputs = inputs.with_columns(features[name] for name in features.columns if name in variables)
        if ratios := [name for name in RATIOS if name in variables]:
            inputs = inputs.hstack(ratios_of(panel, features, ratios))
        usable = features["roa"].is_not_null() & features["in_sample"]
        labels = label_rows(panel, features).with_row_index("row").filter(usable, ~col("bankrupt"))
        first_rated = calls.select(col("year").min()).item()
        return cls(inputs, labels.sort("year", "firm_id"), first_rated, settings.seed)

    def is_rated(self, origin: int) -> bool:
        return self.first_rated is not None and self.first_rated <= origin

    def with_inputs(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The variables of these rows of `labels`, with their `outcome` if they have one."""
        return self.inputs[rows["row"]].hstack([rows["outcome"]] if "outcome" in rows.columns else [])

    def backtest_origins(self, horizon: int, origin: int, years: int) -> list[int]:
        """Of the last `years` origins with outcomes, those with two years and enough firms to train on."""
        usable = []
        for year in labelled(self.labels, horizon, origin)["year"].unique().sort():
            if year > origin - horizon - years:
                training = labelled(self.labels, horizon, year)
                if training["year"].n_unique() >= 2 and min(firm_counts(training)) >= MIN_FIRMS:
                    usable.append(year)
        return usable

    def in_time(self, origin: int, horizons: tuple[int, ...], validation: str | None) -> Split:
        """Score every firm not in failure at the origin, from the years before it."""
        rows = self.with_inputs(self.labels.filter(~col("in_failure"), year=origin))
        history = self.labels.head(int((self.labels["year"] < origin).sum()))
        return Split(origin, horizons, validation, rows, history, f"from {origin}")

    def across_firms(self, origin: int, horizons: tuple[int, ...], years: int) -> list[Split]:
        """Score the last years of each group of firms, from all that is known of the other firms."""
        history = self.labels.filter(col("year") < origin)
        outcomes = {str(h): known("failed", h, origin) & ~col("in_failure") for h in horizons}
        group = pl.Series(
            deal_firms(history.select("firm_id", **outcomes), list(outcomes), FIRM_GROUPS, self.seed)
        )
        scored = ~col("in_failure") & col("year").is_between(
            origin - max(horizons) - years + 1, origin - min(horizons)
        )
        return [
            Split(
                origin,
                horizons,
                "across_firms",
                self.with_inputs(history.filter(group == each, scored)),
                history.filter(group != each),
                f"firms {each + 1} of {FIRM_GROUPS}",
            )
            for each in range(FIRM_GROUPS)
        ]

    def balanced_fold(self, split: Split, horizon: int) -> Fold:
        """For the paper's methods: one horizon, and as many healthy rows as failed ones."""
        sample = balanced(labelled(split.history, horizon, split.origin), BALANCED_EACH, self.seed)
        label = f"{TARGET} in {horizon} {split.label}"
        return Fold(TARGET, split.origin, self.with_inputs(sample), split.rows, label)

    def history_fold(self, split: Split) -> Fold:
        """For `boosted`: all horizons at the true failure rate. `outcome` is a struct of what followed."""
        origin, at_risk = split.origin, ~col("in_failure")
        losses = [known("loss", k, origin) for k in (1, 2)]
        failures = [
            [pl.when(at_risk).then(known(name, h, origin)) for name in ("failed", "only_bankrupt")]
            for h in HORIZONS
        ]
        # The sample must not depend on the horizons asked for, or --as-of would differ from the backtest.
        rows = split.history.filter(pl.coalesce(*losses, *chain(*failures)).is_not_null())
        outcome = pl.struct(*losses, *chain(*failures[: max(split.horizons)]))
        sample = at_most(rows, MAX_HISTORY_ROWS, self.seed).select("row", outcome=outcome)
        return Fold(TARGET, origin, self.with_inputs(sample), split.rows, f"{TARGET} {split.label}")
