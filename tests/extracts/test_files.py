"""Which files are read, how their rows are found, and what is refused."""

import io
import zipfile

import openpyxl
import polars as pl
import pytest

from firmcast.extracts import csv_file
from firmcast.extracts.limits import LIMITS
from schemas.errors import UserError
from schemas.settings import parse_settings

HEADER = "firm_id,year,name,revenue,cash\n"
GOOD = HEADER + "A,2020,Anvils,5,1\n"
TOO_MANY = "more cells than the header has"


def test_rows_are_numbered_as_a_spreadsheet_shows_them(folder):
    lines = [
        "Accounts",
        "",
        " Firm  ID,YEAR,name,Revenue,cash",
        'A,2020,"Two\nlines",5,1',
        "",
        "B,20202,Typo,5,1",
        "C,2020,Paper, Ltd,5,",
        "D,2020,Short",
        ",2020,Nobody,5,1",
        ",,,,",
        "E,,Timeless,5,1",
        "Total Fiction,2020,Real,x,1",
        "ИТОГО:,,,25,4",
        "Total,2020,A firm called Total,5,1",
    ]
    folder.write("a.csv", "\r\n".join(lines) + "\r\n")
    assert folder.rejected("a.csv") == [
        (6, "year outside 1900-2100"),
        (7, TOO_MANY),
        (9, "no firm_id"),
        (11, "no year"),
        (12, "revenue is not a number"),
    ]
    extract = folder.read("a.csv")
    assert (extract.rows, sorted(extract.filings["firm_id"])) == (8, ["A", "D", "Total"])


@pytest.mark.parametrize("bad", ["F150,2020,A, B,5,1", "F150,2020,A,x,1"])
def test_row_numbers_hold_across_blocks_and_batches(folder, monkeypatch, bad):
    monkeypatch.setattr(csv_file, "BLOCK_BYTES", 512)
    monkeypatch.setattr(csv_file, "BATCH_CELLS", 200)
    rows = [bad if number == 150 else f"F{number},2020,A,5,1" for number in range(2, 301)]
    folder.write("a.csv", HEADER + "\n".join(rows) + "\n")
    assert [row for row, _ in folder.rejected("a.csv")] == [150]
    assert folder.read("a.csv").filings.height == 298


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "A,2020,Anvils,5,1,\nB,2020,Bolts,6,1,\n",
        'firm_id, year, name, revenue\nA, 2020, "Anvils", 5\nB, 2020, "Bolts, Ltd", 6\n',
        'sep=;\nfirm_id;year;name;revenue\rA;2020;Anvils;5\rB;2020;5" Bolts;6',
        "\ufefffirm_id\tyear\tname\trevenue\nA\t2020\tAnvils\t5\nB\t2020\t\t6\n",
    ],
)
def test_ways_of_writing_a_csv_file(folder, text):
    filings = folder.write("a.csv", text).read("a.csv").filings.sort("firm_id")
    assert (filings["revenue"].to_list(), filings["name"][0]) == ([5, 6], "Anvils")


def test_a_last_row_that_was_cut_short_is_rejected(folder):
    assert folder.write("a.csv", GOOD + "B,2020,Bolts,12").rejected("a.csv") == [
        (3, "the file ends in the middle of this row")
    ]


@pytest.mark.parametrize("rest", ["C,2020,Cogs,5,1\n", 'C,2020,"Cogs",5,1\n'])
def test_a_quote_that_would_swallow_rows_is_refused(folder, rest):
    assert "row 3 opens a quote" in folder.write("a.csv", GOOD + 'B,2020,"Bolts,5,1\n' + rest).refusal()


def test_rows_with_one_key_merge_or_are_all_rejected(folder):
    rows = [
        "A,2020,Anvils,5,",
        "A,2020,,5,1",
        "B,2020,Bolts,5,1",
        "B,2020,Bolts,6,1",
        "B,2020,,,",
        "A,2019,Old,4,",
    ]
    folder.write("a.csv", HEADER + "\n".join(rows) + "\n")
    assert [row for row, _ in folder.rejected("a.csv")] == [4, 5, 6]
    assert folder.stored("a.csv", "statement_rows").select("year", "revenue", "cash").sort("year").rows() == [
        *((2019, 4, None), (2020, 5, 1))
    ]
    assert folder.stored("a.csv", "firm_rows").select("firm_id", "name").rows() == [("A", "Anvils")]


def test_each_sheet_is_a_table(folder):
    header = ["firm_id", "year", "revenue"]
    sheets = {
        "notes": [["Prepared in March"]],
        "empty": [],
        "north": [header, ["A", 2020, 5], ["B", 2020, 1]],
        "south": [[], header, ["B", 2020, 2], [7, 2020, 3]],
        "calls": [["firm_id", "date", "broker", "rating"], ["A", "2020-04", "X", "Strong-Buy"]],
    }
    summary = folder.write("a.xlsx", sheets).load()
    assert folder.sql("SELECT firm_id FROM statements ORDER BY 1") == [("7",), ("A",)]
    assert folder.sql("SELECT sheet, row FROM rejects ORDER BY 1") == [("north", 3), ("south", 3)]
    assert folder.sql("SELECT rating FROM ratings") == [("buy",)]
    assert [line.split(":")[0] for line in summary.unrecognised] == ['a.xlsx, sheet "notes"']


def test_files_that_are_not_read_are_reported_or_ignored(folder):
    for name in "~$a.xlsx", ".hidden.csv", ".git/b.csv", "README.md", "notes.docx":
        folder.write(name, b"\xff")
    folder.write("deep/er/A.CSV", GOOD).write("old.zip", b"PK").write("t.txt", GOOD).write("none.csv", "")
    summary = folder.write("pens.csv", "item,boxes\npens,4\n").load()
    assert folder.sql("SELECT file FROM loads") == [("deep/er/A.CSV",)]
    for brief in True, False:
        text = "\n".join(summary.lines(brief))
        assert all(name in text for name in ("old.zip", "t.txt", "none.csv", "pens.csv"))
        assert not any(name in text for name in ("hidden", "README", "docx", "~$"))


def test_a_folder_with_nothing_to_load_is_an_error(folder):
    assert "nothing to load" in folder.refusal()
    message = folder.write("a.csv", "firm_id,Период,revenue\nA,2020,5\n").refusal()
    assert all(part in message for part in ("a.csv", "no column for year", "Период", "[extracts.columns]"))
    folder.settings('[extracts.columns]\n"период" = "year"').load()
    assert folder.sql("SELECT year FROM statements") == [(2020,)]


def test_a_warehouse_path_that_is_some_other_file_is_left_alone(folder):
    folder.write("a.csv", GOOD).settings("")
    folder.warehouse.write_text("my notes")
    assert "not a warehouse" in folder.refusal()


@pytest.mark.parametrize("name", ["b.xlsx", "b.parquet", "b.xls", "b.ods"])
def test_a_damaged_file_stops_the_load(folder, name):
    folder.write("whole.xlsx", [["firm_id", "year", "revenue"], ["A", 2020, 5]])
    content = io.BytesIO((folder.path / "whole.xlsx").read_bytes())
    if name.endswith("parquet"):
        pl.read_csv(GOOD.encode()).write_parquet(content := io.BytesIO())
    message = folder.write("a.csv", GOOD).write(name, content.getvalue()[:-60]).refusal()
    assert message.startswith(name)
    assert "Export it again" in message


def test_an_encoding_is_declared_and_never_guessed(folder):
    text = HEADER + "A,2020,Ёлка,5,1\n"
    message = folder.write("a.csv", text.encode("cp1251")).refusal()
    assert all(part in message for part in ("a.csv", "line 2", "encoding"))
    folder.settings('[extracts]\nencoding = "cp1251"').write("bom.csv", text.encode("utf-8-sig"))
    assert [folder.read(name).filings["name"][0] for name in ("a.csv", "bom.csv")] == ["Ёлка", "Ёлка"]


@pytest.mark.parametrize(
    ("what", "name"),
    [
        ("bytes", "a.csv"),
        ("rows", "a.csv"),
        ("rows", "a.parquet"),
        ("rows", "a.xlsx"),
        ("columns", "a.csv"),
        ("bytes when unpacked", "a.xlsx"),
    ],
)
def test_a_file_past_a_limit_is_refused(folder, monkeypatch, what, name):
    rows = pl.DataFrame({"firm_id": list("ABCD"), "year": 2020, "revenue": 5})
    {"a.csv": rows.write_csv, "a.parquet": rows.write_parquet, "a.xlsx": rows.write_excel}[name](
        folder.path / name
    )
    monkeypatch.setitem(LIMITS, what, 2)
    assert f"{name}: a file can have up to 2 {what}" in folder.refusal()


def test_a_stray_cell_in_a_far_corner_is_refused_but_formatting_is_not(folder):
    folder.write("a.xlsx", [["firm_id", "year", "revenue"], ["A", 2020, 5]])
    book = openpyxl.load_workbook(path := folder.path / "a.xlsx")
    book.active["XFD1000000"].number_format = "0.00"
    book.save(path)
    assert b"XFD1000000" in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    assert folder.read("a.xlsx").rows == 1
    book.active["XFD1000000"] = "x"
    book.save(path)
    assert "stray cells" in folder.refusal()


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ('[extracts]\nencoding = "klingon"', "cp1251"),
        ('[extracts]\nencoding = "hex"', "cp1251"),
        ('[extracts.columns]\nSales = "revenu"', 'Did you mean "revenue"'),
        ('[extracts.files."a"]\nunit = 1024', "power of ten"),
        ('[extracts.rating_scales]\n"a" = { buy = [1], sell = [1] }', "two meanings"),
    ],
)
def test_wrong_settings_are_explained(text, hint):
    with pytest.raises(UserError, match=hint):
        parse_settings(text.encode(), "firmcast.toml")


def test_a_cell_cannot_restyle_the_summary(folder):
    summary = folder.write("a.csv", GOOD + 'B,2020,Bolts,"\x1b[31m5\nx",1\n').load()
    assert "    a.csv, row 3:  [31m5 x" in summary.lines()
