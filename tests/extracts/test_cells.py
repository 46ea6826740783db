"""Numbers, dates, sites and text, each through a real load."""

from datetime import date

import polars as pl
import pytest

from firmcast.extracts.dates import parse_date, year_of
from firmcast.extracts.sites import sites_of
from schemas.errors import UserError


def revenues(folder, cells, settings=""):
    rows = "".join(f"F{number:02};2020;{cell}\n" for number, cell in enumerate(cells))
    extract = folder.write("a.csv", "firm_id;year;revenue\n" + rows).settings(settings).read("a.csv")
    loaded = dict(extract.filings.select("firm_id", "revenue").iter_rows())
    return [loaded.get(f"F{number:02}", "rejected") for number in range(len(cells))]


@pytest.mark.parametrize(
    "cells",
    [
        {
            "(500)": -500,
            "-500": -500,
            "−500": -500,
            "+5": 5,
            " 1\u00a0234 567 ": 1234567,
            "1e3": 1000,
            "１２": 12,
        },
        dict.fromkeys(["", "-", "–", "—", "n/a", "N/A", "н/д", "  "]),
        dict.fromkeys(
            ["12O5", "nan", "inf", "1e999", "12 34", "(-5)", "--5", "1.2.3", "5%", "#REF!"], "rejected"
        ),
        {"1,234,567": 1234567, "1,234": 1234, "12.5": 12.5},
        {"1,234.5": 1234.5, "(1,234)": -1234},
        {"12,5": 12.5, "1,234": 1.234, "1.234": 1234, "12.5": "rejected"},
        {"1 234,567": 1234.567, "1,234": 1.234},
        {"1.234,5": 1234.5, "1,5E+03": 1500},
        {"0,125": 0.125, "1,234": 1.234},
        {"1.234": 1.234, "5000": 5000},
        {"1.234.567": 1234567, "12.345": 12345, "7": 7},
        {"1.234.567": "rejected", "7654321": 7654321},
    ],
)
def test_numbers(folder, cells):
    assert revenues(folder, list(cells)) == list(cells.values())


@pytest.mark.parametrize("cells", [["1,234", "5"], ["1,234,567", "12,5"], ["1.234.567", "1.234", "5000"]])
def test_ambiguous_numbers_are_refused_with_the_setting(folder, cells):
    with pytest.raises(UserError, match=r'a\.csv.*ambiguous.*row [23].*decimal = ","'):
        revenues(folder, cells)


@pytest.mark.parametrize(
    ("settings", "cells", "values"),
    [
        ('[extracts]\ndecimal = ","', ["1,234"], [1.234]),
        ('[extracts]\ndecimal = ","', ["1.234"], [1234]),
        ('[extracts]\ndecimal = "."', ["1,234,567", "12,5"], [1234567, "rejected"]),
        ('[extracts]\ndecimal = ","', ["1,234,567", "1,234"], [1234567, 1234]),
        ('[extracts]\ndecimal = ","', ["12.5", "1.234"], [12.5, 1.234]),
        ('[extracts.files."a.*"]\ndecimal = "."', ["12,5", "1,234"], ["rejected", 1234]),
        ('[extracts.files."a.*"]\nunit = 1000', ["1238.79"], [1238790]),
    ],
)
def test_settings_settle_only_what_they_should(folder, settings, cells, values):
    assert revenues(folder, cells, settings) == values


def test_points_that_may_group_thousands_are_not_passed_over(folder):
    folder.write("a.csv", "firm_id,year,revenue\nA,2020,12.345\n")
    assert "was read as decimal" in folder.read("a.csv").notes[0]
    with pytest.raises(UserError, match="ambiguous"):
        folder.write("b.csv", "website,year,visits\na.example,2020,12.345\n").read("b.csv")


def test_a_number_cell_keeps_its_point_beside_text_with_decimal_commas(folder):
    rows = [["firm_id", "year", "revenue"], ["A", 2020, 1.234], ["B", 2020, "12,5"], ["C", 2020, "1.234"]]
    assert folder.write("a.xlsx", [[], *rows]).read("a.xlsx").filings["revenue"].to_list() == [
        1.234,
        12.5,
        1234,
    ]


def test_an_error_cell_is_not_a_blank(folder):
    rows = [[None, "firm_id", "year", "revenue"], [None, "A", 2020, "#DIV/0!"], [None, "#N/A", 2020, 5]]
    assert folder.write("a.xlsx", [[], *rows]).rejected("a.xlsx") == [
        (3, "revenue is not a number"),
        (4, "firm_id was mangled by a spreadsheet"),
    ]


def test_typed_parquet_columns(folder):
    pl.DataFrame(
        {
            "firm_id": [1001.0, 1002.0, 1003.0],
            "year": [2020.0] * 3,
            "industry": pl.Series(["69.10"] * 3, dtype=pl.Categorical),
            "founded_year": [date(1999, 5, 1)] * 3,
            "revenue": [5.5, float("nan"), float("inf")],
            "cash": pl.Series([1, 2, 3], dtype=pl.Decimal(9, 2)),
            "equity": [None] * 3,
            "unknown": [[1]] * 3,
        }
    ).write_parquet(folder.path / "a[1].parquet")
    found = folder.read("a[1].parquet").filings.select(
        "firm_id", "industry", "founded_year", "revenue", "cash"
    )
    assert found.rows() == [("1001", "69.10", 1999, 5.5, 1), ("1002", "69.10", 1999, None, 2)]
    assert folder.rejected("a[1].parquet") == [(4, "revenue is not a number")]


@pytest.mark.parametrize(
    "text",
    [
        *(
            "2020-04-03",
            "20200403",
            "03.04.2020",
            "3.4.2020 23:59",
            "2020-04-03T23:30:00+03:00",
            "2020/04/03",
        ),
        *("2020-04-03 00:00:00.000", "3 Apr 2020", "April 3, 2020", "03/04/2020 11:05 PM"),
    ],
)
def test_spellings_of_one_date(text):
    assert parse_date(text, "dmy") == date(2020, 4, 3)


@pytest.mark.parametrize(
    "text", ["2020", "31.02.2020", "04.13.2020", "3/4/20", "43924", "0202-04-03", "2020-04-01 - 2020-04-30"]
)
def test_not_dates(text):
    assert parse_date(text, "dmy") is None


def test_a_founding_year_needs_no_date_order():
    assert [year_of(text) for text in ("1850", "1994.0", "03/04/2007", "12/24/2007", "38451")] == [
        *(1850, 1994, 2007, 2007, None)
    ]


@pytest.mark.parametrize(
    ("other", "settings", "month"),
    [
        ("13/04/2020", "", 4),
        ("04/13/2020", "", 3),
        ("05/06/2020", 'date_order = "mdy"', 3),
        ("13/04/2020", 'date_order = "mdy"', 4),
        ("05/06/2020", "", None),
        ("13/04/2020,B,buy\nA,04/13/2020", "", None),
    ],
)
def test_slash_dates_take_their_order_from_the_file(folder, other, settings, month):
    folder.write("r.csv", f"firm_id,date,broker,rating\nA,03/04/2020,B,buy\nA,{other},B,buy\n")
    folder.settings(f"[extracts]\n{settings}")
    if month:
        assert folder.stored("r.csv", "rating_rows")["date"][0].month == month
    else:
        with pytest.raises(UserError, match=r"r\.csv.*ambiguous.*date_order"):
            folder.read("r.csv")


def test_sites():
    cell = "HTTPS://WWW.Anvils.example:8080/a?b , anvils.example.,"
    cell += " shop.anvils.example,xn--e1afmkfd.xn--p1ai,,"
    assert sites_of(cell).split(",") == ["anvils.example", "shop.anvils.example", "пример.рф"]
