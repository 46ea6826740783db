"""The rules of each supplier's layout."""

from datetime import date

import polars as pl
import pytest

INN = "Код налогоплательщика"


def spark(folder, header, *rows):
    numbered = [[number, *row] for number, row in enumerate(rows, start=1)]
    report = [[], ["Список"], [], ["№", *header], *numbered, [], ["* Сноска"]]
    return folder.write("s.xlsx", {"report": report, "Условия запроса": [["Страна"]]}).read("s.xlsx")


def test_spark_takes_the_filled_cell_in_the_smallest_unit_then_the_leftmost(folder):
    header = [INN, "2020, Выручка, млн. RUB", " 2020 , Выручка , тыс RUB", "2020, Выручка, тыс. RUB"]
    header += ["2021, Проценты к уплате, млрд RUB", "2021, Пассивы всего, RUB", "2021, Доля, %"]
    extract = spark(folder, header, ["7700000001", 2, 1600, 1700, -1, 9, 9], ["7700000002", 2])
    assert extract.filings.select("year", "revenue", "interest_expense", "total_liabilities").rows() == [
        (2020, 1_600_000, None, None),
        (2020, 2_000_000, None, None),
        (2021, None, 1e9, None),
        (2021, None, None, None),
    ]
    assert (extract.unknown_columns, extract.unrecognised) == (["Пассивы всего", "Доля"], [])


@pytest.mark.parametrize("header", ["2020, Выручка, тыс. USD", "2020, Выручка, %", "2020, Выручка"])
def test_spark_refuses_a_loaded_line_in_another_unit(folder, header):
    message = folder.write("s.xlsx", [["№", INN, header], [1, "7700000001", 5]]).refusal()
    assert f'"{header}" = "ignore"' in message
    assert folder.settings(f'[extracts.columns]\n"{header}" = "ignore"').read("s.xlsx").rows == 1


def test_spark_ids_and_branches(folder):
    extract = spark(
        folder,
        [INN, "Наименование", "Организационно-правовая форма", "2020, Выручка, RUB", "2021, Выручка, RUB"],
        [200000001, "Филиалов и сыновья", "12300 - ООО", 1],
        ["0200000001", "Север, ФИЛИАЛ", "12300 - ООО", 2],
        ["0200000001", "Юг", "30002 - Филиалы", 3],
        ["9909000001", "Филиал Example GmbH", "30002 - Филиалы", 4],
        ["20000000001", "Иванов", None, 5],
        ["12345", "Мало цифр", None, 6],
        ["7700000001", "Двойник", None, 7, 8],
        ["7700000001", "Двойник", None, 7, 9],
    )
    assert dict(extract.filings.select("firm_id", "revenue").drop_nulls().rows()) == {
        "0200000001": 1,
        "9909000001": 4,
        "020000000001": 5,
    }
    assert [row for row, _ in folder.rejected("s.xlsx")] == [6, 7, 10, 11, 12]


def test_spark_industry_and_bankruptcy(folder):
    notices = (
        "Подано заявление о банкротстве (01.02.2017)\n"
        "Юридическое лицо признано несостоятельным (банкротом) (03.04.2021)\r\n"
        "Банкротство (наблюдение) (05.06.2019)"
    )
    header = [
        INN,
        "Код основного вида деятельности",
        "Коды всех видов деятельности",
        "Вид деятельности/отрасль",
    ]
    extract = spark(
        folder,
        [*header, "Важная информация", "Статус"],
        ["7700000001", "69.10", "62.01", "Право", notices, "В состоянии банкротства"],
        ["7700000002", None, "61.10.1 (основной - ЕГРЮЛ), 46.90", "Связь", notices.split("\n")[0]],
        ["7700000003", None, None, "Торговля", None, "В состоянии банкротства"],
    )
    assert extract.filings.select("industry", "bankrupt_year").rows() == [
        *(("69.10", 2019), ("61.10.1", None), ("Торговля", None))
    ]
    assert [note.rpartition(": ")[2] for note in extract.notes] == ["7700000003."]


def test_spark_with_mapped_headers_and_no_number_column(folder):
    folder.settings('[extracts.columns]\n"Tax id" = "firm_id"\n"Assets, total" = "total_assets"')
    text = 'Company,Tax id,"2020, Assets, total, mln RUB"\nA,7700000001,2\nB,,3\nTotal,,5\nMade on 1 May,,\n'
    assert folder.write("s.csv", text).read("s.csv").filings["total_assets"].to_list() == [2e6]
    assert folder.rejected("s.csv") == [(3, "no firm_id")]


@pytest.mark.parametrize(("year", "receivables"), [(2024, [1000, 1000]), (2025, [1000, 2000])])
def test_rfsd(folder, year, receivables):
    (folder.path / f"year={year}").mkdir()
    pl.DataFrame(
        {
            "inn": [200000001, 7700000002, 7700000003, 7700000004],
            "creation_date": date(2001, 2, 3),
            "simplified": [False, True, False, False],
            "imputed": [0.0, None, 1.0, 0.0],
            "outlier": [0, 0, 0, 1],
            **{"line_1230": 1.0, "line_1240": 2.0, "line_2120": -3.0},
        }
    ).write_parquet(folder.path / (name := f"year={year}/part-0.parquet"))
    filings = folder.read(name).filings
    assert filings["receivables"].to_list() == receivables
    assert filings.select("firm_id", "year", "founded_year", "cost_of_sales").row(0) == (
        "0200000001",
        year,
        2001,
        3000,
    )
    assert [row for row, _ in folder.rejected(name)] == [4, 5]


@pytest.mark.parametrize(
    ("text", "months"),
    [
        (
            "website,date,visits\na.example,2020-04-01,1\nwww.a.example,2020-04-02,2\na.example,2020-05,\n",
            {4: 3},
        ),
        (
            "website,year,month,visits\na.example,2020,,24\na.example,2020,4,0\n",
            dict.fromkeys(range(1, 13), 2) | {4: 0},
        ),
        ("year,month,traffic_sum\n2020,4,5\n2020,13,5\n2020,5,-1\n", {4: 5}),
        ("Date;Organic Traffic\n20200415;2\n20200416;4\n", {4: 3}),
        (
            "Target,Metric,2020-04,2020-05\na.example,Organic Traffic,1,2\na.example,Paid Traffic,x,9\n",
            {4: 1, 5: 2},
        ),
        ("Date,Avg. organic traffic\n2020-04-01,2\n2020-04-02,4\n", {4: 3}),
        ("Период,Визиты\nИтого и средние,6\n01.04.2020,2\n02.04.2020,4\n", {4: 6}),
    ],
)
def test_traffic_layouts(folder, text, months):
    found = folder.write("a.example_2020.csv", text).stored("a.example_2020.csv", "traffic_months")
    assert {month.month: visits for month, visits in found.select("month", "visits").rows()} == months
    assert set(found["site"]) == {"a.example"}


def test_traffic_is_matched_to_firms_as_soon_as_they_are_loaded(folder):
    visits = "website,year,month,visits\na.example,2020,1,10\nb.example,2020,1,5\n"
    visits += "b.example,2020,2,7\nc.example,2020,1,1\n"
    folder.write("1.csv", visits).write("2.csv", "website,year,month,visits\na.example,2020,1,20\n")
    folder.write("3.csv", "firm_id,year,month,visits\nB,2020,2,100\n").load()
    assert folder.sql("SELECT count(*) FROM rejects") == [(6,)]
    folder.write(
        "4.csv", "firm_id,year,website,cash\nA,2020,a.example,1\nB,2020,b.example,1\nC,2020,x.c.example,1\n"
    )
    summary = folder.write("5.csv", "firm_id,year,website,cash\nA,2021,b.example,1\n").load()
    assert folder.sql("FROM traffic ORDER BY 1") == [
        ("A", 2020, (25 + 7) / 2, 2),
        ("B", 2020, (5 + 100) / 2, 2),
    ]
    assert folder.sql("SELECT file, row, value FROM rejects") == [("1.csv", 5, "c.example")]
    assert folder.sql("SELECT item, old_value, new_value, about FROM restatements") == [
        ("visits", 10, 20, "2020-01, a.example")
    ]
    assert summary.matching == [
        "Traffic: matched to 2 of 3 firms.",
        "No firm has 1 site with traffic: c.example",
    ]


def test_ratings_are_never_taken_as_keep_by_default(folder):
    words = ["Equal-Weight", "STRONG_BUY", "减持", "Хуже  рынка", "1", "2.0", "3", "Under review", ""]
    rows = "".join(f"2020-04-{day:02},Broker,{word}\n" for day, word in enumerate(words, start=1))
    folder.write("A_calls.csv", "GradeDate,Firm,ToGrade\n" + rows)
    folder.settings('[extracts.rating_scales]\n"*_calls.csv" = { sell = [1], buy = [2] }')
    calls = folder.stored("A_calls.csv", "rating_rows")
    assert calls["rating"].to_list() == ["keep", "buy", "sell", "sell", "sell", "buy"]
    assert set(calls["firm_id"]) == {"A"}
    assert [row for row, _ in folder.rejected("A_calls.csv")] == [8, 9, 10]
