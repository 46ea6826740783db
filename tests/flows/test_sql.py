import csv
import io
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

from flows.cli import main
from tests.running import AWKWARD_NAMES, query, run, statements, write_folder

TEXTS = [
    *AWKWARD_NAMES,
    "+7 495",
    "-2+3",
    "@SUM(A1)",
    "\t=1",
    "{=A1}",
    "0012",
    "-5",
    "http://a.example",
    "<r>Ж</r>",
]
LITERALS = ", ".join(f"$${text}$$" for text in TEXTS)
TEXTS_QUERY = f'select unnest([{LITERALS}]) as "=x", -1.5 as n'


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    folder = write_folder(tmp_path_factory.mktemp("sql"), statements())
    run(folder, folder / "firms.duckdb")
    return folder / "firms.duckdb"


@pytest.fixture
def sql(warehouse, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def ask(text, *options):
        code = main(["sql", text, "--warehouse", str(warehouse), *options])
        return code, "".join(capfd.readouterr())

    return ask


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("select name from forecasts order by name limit 4;", "=1+1"),
        ("describe forecasts", "loss_probability"),
        ("pivot accuracy on target using first(mae) group by method", "mean_reversion"),
        ("select 'copy' as \"copy\" -- copy", "copy"),
    ],
)
@pytest.mark.parametrize("options", [[], ["--csv"]])
def test_queries_are_answered(sql, text, shown, options):
    code, output = sql(text, *options)
    assert code == 0 and shown in output


@pytest.mark.parametrize(
    "text",
    [
        "delete from firmcast_store.forecasts",
        "drop view forecasts",
        "create table mine as select 1",
        "copy forecasts to 'out.csv'",
        "with done as (copy forecasts to 'out.csv') from done",
        "with gone as (delete from firmcast_store.forecasts returning *) from gone",
        "export database 'dump'",
        "attach 'other.duckdb'",
        "select 1; drop view forecasts",
    ],
)
def test_nothing_can_be_written(sql, warehouse, tmp_path, text):
    before = warehouse.read_bytes()
    code, output = sql(text)
    assert code == 2 and "read" in output
    assert warehouse.read_bytes() == before
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("from forcasts", "The views are: accuracy"),
        ("select forcast from forecasts", '"forecast"'),
        ("selec 1", "syntax error"),
        ("", "Give one query"),
        ("select name::int from firms", "Conversion Error"),
    ],
)
def test_a_bad_query_is_explained_and_spoils_no_earlier_export(sql, tmp_path, text, advice):
    (tmp_path / "out.csv").write_text("earlier")
    for options in [], ["--out", "out.csv"]:
        code, output = sql(text, *options)
        assert code == 2 and advice in output
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_every_format_holds_every_row_in_order(sql, warehouse):
    text = "select firm_id, year, net_profit / 7 as x from statements order by x, firm_id, year"
    expected = query(warehouse, text)
    for name in "a.parquet", "a.csv", "a.xlsx":
        assert sql(text, "--out", name) == (0, f"Wrote {name}\n")
    assert pl.read_parquet("a.parquet").rows() == expected
    for source in "a.csv", io.StringIO(sql(text, "--csv")[1]):
        assert pl.read_csv(source, schema_overrides={"firm_id": pl.String}).rows() == expected
    assert list(openpyxl.load_workbook("a.xlsx").active.values)[1:] == [
        pytest.approx(row) for row in expected
    ]


def test_text_stays_text_in_excel(sql):
    sql(TEXTS_QUERY, "--out", "a.xlsx")
    sheet = openpyxl.load_workbook("a.xlsx").active
    cells = [(cell.value, cell.data_type, cell.hyperlink) for cell in sheet["A"]]
    assert cells == [(text, "s", None) for text in ["=x", *TEXTS]]
    assert sheet["B2"].value == -1.5


def test_text_stays_text_in_csv(sql):
    header, *rows = csv.reader(io.StringIO(sql(TEXTS_QUERY, "--csv")[1]))
    formulas = ["=1+1", "+7 495", "-2+3", "@SUM(A1)", "\t=1"]
    assert header == ["'=x", "n"]
    assert rows == [["'" + text if text in formulas else text, "-1.5"] for text in TEXTS]


def test_excel_gets_every_type(sql):
    values = (
        "date '2020-01-02', timestamp '2020-01-02 03:04:05', true, null, 'nan'::double, [1], (2 ^ 60)::bigint"
    )
    assert sql(f"select {values}, 1 as a, 2 as a, date '1800-01-01'", "--out", "a.xlsx")[0] == 0
    [_, row] = openpyxl.load_workbook("a.xlsx").active.values
    days = datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4, 5)
    assert row == (*days, True, None, "nan", "[1]", str(2**60), 1, 2, str(date(1800, 1, 1)))


@pytest.mark.parametrize(
    ("text", "out", "advice"),
    [
        ("from range(1048576)", "a.xlsx", "1,048,575 rows"),
        ("select repeat('x', 40000)", "a.xlsx", "32,767 characters"),
        ("select 1", "a.txt", ".xlsx, .csv or .parquet"),
    ],
)
def test_an_export_that_cannot_be_whole_is_refused(sql, tmp_path, text, out, advice):
    code, output = sql(text, "--out", out)
    assert code == 2 and advice in output
    assert not list(tmp_path.iterdir())
