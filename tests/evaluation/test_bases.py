"""What each basis may know of the year being forecast."""

from dataclasses import replace

import polars as pl
import pytest
from polars import col

from firmcast.evaluation.folds import make_examples
from firmcast.features.build import build_features
from firmcast.synthetic.panel import synthetic_panel
from schemas.settings import Settings
from schemas.statements import AMOUNTS

PANEL, YEAR = synthetic_panel(60, 6, last_year=2025), 2025
RATIOS = {"fata", "cacl", "leverage", "turnover", "size"}


def fold(panel, basis):
    settings = Settings()
    return make_examples(build_features(panel, settings), "roa", settings.sample, basis).fold(YEAR - 1)


def moved_by(basis, *items):
    """The columns that move when these items of the year being forecast do."""

    def changed(rows):
        factors = ((name, 1.1 + place / 10) for place, name in enumerate(items) if name in rows.columns)
        return rows.with_columns(col(n) * pl.when(year=YEAR).then(by).otherwise(1) for n, by in factors)

    other = replace(PANEL, statements=changed(PANEL.statements), traffic=changed(PANEL.traffic))
    before, after = fold(PANEL, basis), fold(other, basis)
    assert before.training.equals(after.training)
    return {name for name in before.rows.columns if not before.rows[name].equals(after.rows[name])}


@pytest.mark.parametrize(
    ("basis", "known"),
    [("ahead", set()), ("given_sales", {"growth"}), ("same_year", {"growth", "traffic", *RATIOS})],
)
def test_a_basis_knows_exactly_its_variables_and_never_profit(basis, known):
    assert moved_by(basis, *AMOUNTS, "monthly_visits") == known
    assert moved_by(basis, "net_profit", "pretax_profit", "operating_profit", "equity") == set()


def test_given_sales_has_the_growth_into_the_year_being_forecast():
    revenue = PANEL.statements.pivot("year", index="firm_id", values="revenue")
    rows = fold(PANEL, "given_sales").rows.join(revenue, "firm_id").drop_nulls(["2024", "2025"])
    assert rows.height > 40
    assert rows["growth"].to_list() == pytest.approx((rows["2025"] / rows["2024"] - 1).to_list())
