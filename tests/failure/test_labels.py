import random
from dataclasses import replace
from datetime import date
from itertools import product

import duckdb
import polars as pl
import pytest

from firmcast.failure.examples import labelled
from firmcast.failure.labels import label_rows
from firmcast.failure.ratings import sell_shares
from firmcast.failure.ratios import GROUPS, RATIOS, ratios_of
from firmcast.features.build import build_features
from schemas.settings import Settings
from schemas.statements import RATINGS
from tests.failure.panels import panel_of


def labels_of(panel):
    return label_rows(panel, build_features(panel, Settings()))


@pytest.mark.parametrize(
    ("history", "bankrupt", "expected"),
    [
        ("PPPP", None, (False, False, False)),
        ("LLPP", None, (True, True, True)),
        ("PLLP", None, (False, True, True)),
        ("PPLL", None, (False, False, True)),
        ("LPLP", None, (False, False, False)),
        ("L0L0", None, (False, False, False)),
        ("P", None, (None, None, None)),
        ("PL", None, (False, None, None)),
        ("LL", None, (True, True, True)),
        ("P.PP", None, (None, False, False)),
        ("L.PP", None, (None, None, None)),
        ("P", 2003, (None, True, True)),
        ("PPPP", 2004, (False, False, True)),
    ],
)
def test_failure_within_each_horizon(history, bankrupt, expected):
    first = labels_of(panel_of({"a": history}, {"a": bankrupt})).head(1)
    assert first.select("failed_1", "failed_2", "failed_3").row(0) == expected


def test_labels_agree_with_trying_every_way_to_fill_the_gaps():
    draw = random.Random(0)
    histories = {f"{n:03}": draw.choice("PL") + "".join(draw.choices("PL.", k=3)) for n in range(300)}
    bankrupt = {firm: draw.choice([None, None, None, 2002, 2003, 2004]) for firm in histories}
    labels = labels_of(panel_of(histories, bankrupt)).filter(year=2001)
    for row, h in product(labels.iter_rows(named=True), (1, 2, 3)):
        letters, is_bankrupt = histories[row["firm_id"]], (bankrupt[row["firm_id"]] or 9999) <= 2001 + h
        for name, window in ("failed", letters[: h + 1]), ("in_failure", letters[h - 1 : h + 1]):
            ways = {"LL" in "".join(way) for way in product(*(c.replace(".", "PL") for c in window))}
            healthy = ways == {False} and letters[h] != "."
            assert row[f"{name}_{h}"] is (
                True if is_bankrupt or ways == {True} else False if healthy else None
            )


def test_a_label_known_early_only_because_the_firm_failed_is_not_used():
    labels = labels_of(panel_of({"fails": "PPLL", "lives": "PPPP"})).with_row_index("row")
    assert labels.filter(firm_id="fails", year=2003)["failed_2"].item() is True
    assert labelled(labels, horizon=2, origin=2004)["year"].max() == 2002


def test_ratios_match_sql(rated_panel):
    features = build_features(rated_panel, Settings())
    names = ["quick_ratio", "net_profit_to_equity", "revenue_growth", "net_profit_change_to_assets"]
    statements = rated_panel.statements  # noqa: F841
    expected = duckdb.sql("""
        SELECT (now.current_assets - now.inventory) / now.current_liabilities,
            CASE WHEN now.equity > 0 THEN now.net_profit / now.equity END,
            now.revenue / before.revenue - 1,
            (now.net_profit - before.net_profit) / now.total_assets
        FROM statements AS now
        LEFT JOIN statements AS before ON before.firm_id = now.firm_id AND before.year = now.year - 1
        ORDER BY now.firm_id, now.year
    """).pl()
    made = ratios_of(rated_panel, features, names)
    assert made.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-6, nan_ok=True)
    assert (len(GROUPS), len(RATIOS)) == (6, 36)


def test_each_brokers_last_call_of_the_year_counts():
    calls = [
        ("a", date(2001, 1, 5), "X", "sell"),
        ("a", date(2001, 12, 31), "X", "buy"),
        ("a", date(2001, 6, 1), "Y", "sell"),
        ("a", date(2001, 6, 1), "Y", "keep"),
        ("a", date(2001, 6, 1), "Z", "keep"),
        ("a", date(2002, 1, 1), "X", "sell"),
    ]
    panel = replace(panel_of({"a": "PP"}), ratings=pl.DataFrame(calls, RATINGS.dtypes, orient="row"))
    assert sell_shares(panel, ()).sort("year").rows() == [("a", 2001, 1 / 3), ("a", 2002, 1)]
    assert sell_shares(panel, ("Y", "Z")).rows() == [("a", 2001, 0.5)]
