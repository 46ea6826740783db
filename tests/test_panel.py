import polars as pl
import pytest

from firmcast.panel import Panel
from firmcast.selection import choose_methods
from schemas.errors import UserError
from schemas.settings import Settings, overlay, parse_settings


def filed(**counts):
    rows = [(str(firm), int(year[1:]), 1.0, 10.0) for year, count in counts.items() for firm in range(count)]
    return Panel.from_long(
        pl.DataFrame(rows, ["firm_id", "year", "net_profit", "total_assets"], orient="row")
    )


@pytest.mark.parametrize(
    ("counts", "origin"),
    [
        ({"y2020": 10}, 2020),
        ({"y2020": 10, "y2021": 10, "y2022": 10, "y2023": 5}, 2023),
        ({"y2020": 10, "y2021": 10, "y2022": 10, "y2023": 4}, 2022),
        ({"y2019": 90, "y2020": 90, "y2021": 10, "y2022": 10, "y2023": 5}, 2023),
        ({"y2020": 10, "y2021": 10, "y2022": 10, "y2032": 1}, 2022),
    ],
)
def test_the_origin_is_the_latest_well_filed_year(counts, origin):
    assert filed(**counts).origin_year() == origin


@pytest.mark.parametrize("as_of", [2023, 2202])
def test_a_year_with_no_filings_is_refused_with_the_choices(as_of):
    with pytest.raises(UserError, match="Choose one of: 2020, 2021"):
        filed(y2020=3, y2021=3).origin_year(as_of)


def test_without_net_profit_the_error_names_the_line_to_export():
    rows = pl.DataFrame({"firm_id": ["a"], "year": [2020], "total_assets": [1.0]})
    with pytest.raises(UserError, match="Export line 2400") as error:
        Panel.from_long(rows).origin_year()
    assert "1600" not in str(error.value)


@pytest.mark.parametrize(
    ("settings", "published"),
    [
        ({}, ("blend", "boosted")),
        ({"targets": ["roe"]}, ("blend", None)),
        ({"methods": ["logit", "xgboost", "blend"]}, ("xgboost", "logit")),
        ({"methods": ["catboost", "last_year"]}, ("catboost", None)),
        ({"methods": ["last_year"]}, ("last_year", "last_year")),
    ],
)
def test_the_first_method_named_for_a_job_is_published(settings, published):
    assert tuple(names[0] if names else None for names in choose_methods(Settings(**settings))) == published


def test_a_mistyped_method_gets_a_suggestion():
    with pytest.raises(UserError, match='Did you mean "catboost"'):
        choose_methods(Settings(methods=["catbost"]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("backtest_year = 2", 'Did you mean "backtest_years"'),
        ("[sample]\nmin_revenu = 2", 'sample: "min_revenu" is not a setting. Did you mean "min_revenue"'),
        ("as_of = 20222", "as_of.*20222"),
        ("label = “x”", "line 1"),
    ],
)
def test_a_wrong_setting_is_named_with_its_file(text, message):
    with pytest.raises(UserError, match=f"^my.toml: .*{message}"):
        parse_settings(text.encode(), "my.toml")


def test_overlaid_settings_keep_the_rest_of_their_section():
    base = {"as_of": 2020, "models": {"seed": 1, "tune": True}}
    assert overlay(base, {"as_of": None, "models": {"seed": 2}}) == {
        "as_of": 2020,
        "models": {"seed": 2, "tune": True},
    }
