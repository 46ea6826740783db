"""A random panel, written in any layout, unit and number style, reads back equal."""

import csv
import io
import tempfile
from decimal import Decimal
from pathlib import Path

import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.errors import UserError
from tests.extracts.loading import Folder

LINES = {
    "revenue": ("Выручка", "line_2110"),
    "net_profit": ("Чистая прибыль (убыток)", "line_2400"),
    "total_assets": ("Активы  всего", "line_1600"),
}
SPARK_UNITS = {1: "RUB", 1000: "тыс. RUB", 10**6: "млн RUB"}
quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)

panels = st.dictionaries(
    st.tuples(st.sampled_from(["0200000001", "7700000002", "500000000003"]), st.integers(2019, 2022)),
    st.tuples(*[st.none() | st.integers(-(10**12), 10**12)] * 3).filter(lambda row: row != (None,) * 3),
    min_size=1,
)
# The decimal mark, the group mark and the form of a negative; None stores numbers as numbers.
styles = st.none() | st.tuples(
    st.sampled_from([(".", ""), (".", ","), (".", " "), (",", ""), (",", "."), (",", "\u00a0")]),
    st.sampled_from(["-{}", "−{}", "({})"]),
    st.sampled_from(["", "-", "—", "n/a"]),
)


def written(amount, unit, style):
    if style is None:
        return None if amount is None else amount / unit
    (decimal, group), negative, blank = style
    if amount is None:
        return blank
    text = f"{Decimal(abs(amount)) / unit:,f}".translate({ord("."): decimal, ord(","): group})
    return negative.format(text) if amount < 0 else text


def table(panel, layout, unit, style):
    cells = {key: [written(amount, unit, style) for amount in row] for key, row in panel.items()}
    if layout == "spark":
        firms, years = (sorted(set(part)) for part in zip(*panel, strict=True))
        headers = [f"{year}, {name}, {SPARK_UNITS[unit]}" for year in years for name, _ in LINES.values()]
        rows = [
            [number, firm, *(cell for year in years for cell in cells.get((firm, year), [None] * 3))]
            for number, firm in enumerate(firms, start=1)
        ]
        return [["№", "Код налогоплательщика", *headers], *rows]
    header = (
        ["inn", "year", *(line for _, line in LINES.values())]
        if layout == "rfsd"
        else ["Firm ID", "Year", *LINES]
    )
    return [header, *([*key, *row] for key, row in cells.items())]


def write(folder, rows, kind, title):
    if kind == "parquet":
        pl.DataFrame(rows[1:], schema=rows[0], orient="row").write_parquet(folder.path / "a.parquet")
        return "a.parquet"
    rows = [["Accounts"], [], *rows] if title else rows
    if kind == "xlsx":
        folder.write("a.xlsx", rows)
        return "a.xlsx"
    csv.writer(text := io.StringIO(), delimiter=kind).writerows(rows)
    folder.write("a.csv", text.getvalue())
    return "a.csv"


@quick
@given(
    panels,
    st.sampled_from(["plain", "spark", "rfsd"]),
    st.sampled_from(list(SPARK_UNITS)),
    styles,
    st.sampled_from([",", ";", "\t", "xlsx", "parquet"]),
    st.booleans(),
)
def test_a_panel_reads_back_equal(panel, layout, unit, style, kind, title):
    unit = 1000 if layout == "rfsd" else unit
    with tempfile.TemporaryDirectory() as root:
        folder = Folder(Path(root))
        name = write(folder, table(panel, layout, unit, style), kind, title)
        declared = f'[extracts.files."a.*"]\nunit = {unit if layout == "plain" else 1}\n'
        try:
            extract = folder.settings(declared).read(name)
            doubted = any("read as decimal" in note for note in extract.notes)
        except UserError as refusal:
            doubted = "ambiguous" in str(refusal)
            assert doubted
        if doubted:
            extract = folder.settings(f'{declared}decimal = "{style[0][0] if style else "."}"').read(name)
    rows = extract.filings.select("firm_id", "year", *LINES).rows()
    assert {row[:2]: row[2:] for row in rows if row[2:] != (None,) * 3} == panel


HEADERS = [
    "firm_id,year,revenue,founded_year,website",
    "website,year,month,visits",
    "website,firm_id,date,visits",
    "firm_id,date,broker,rating",
    "Target,Metric,2020-01,2020-02",
    '№,Код налогоплательщика,Важная информация,"2020, Выручка, RUB"',
    "inn,year,line_1600,simplified",
]
CELLS = [
    "",
    "A",
    "2020",
    "1",
    "13",
    "-5",
    "1,5",
    "1.500",
    "2020-01-02",
    "1/2/2020",
    "buy",
    "Total",
    "Organic Traffic",
]
CELLS += ["7700000001", '"', '"a\nb"', " ", "\x00", "xn--", "1e400", "99999999999", "٣", "()", "\r"]


@quick
@given(st.sampled_from(HEADERS), st.lists(st.lists(st.sampled_from(CELLS), max_size=6), max_size=6))
def test_any_rows_are_loaded_rejected_or_refused(header, rows):
    with tempfile.TemporaryDirectory() as root:
        folder = Folder(Path(root)).write("a.csv", "\n".join([header, *map(",".join, rows)]))
        try:
            extract = folder.read("a.csv")
        except UserError as refusal:
            assert str(refusal).startswith("a.csv: ")
            return
    lines = {table.name: set(rows["line"]) for table, rows in extract.others.items() if "line" in rows}
    rejected = lines.get("rejected_rows", set())
    loaded = set(extract.filings["line"]) | lines.get("linked_rows", set())
    assert not rejected & loaded
    # Rows that merge share one line.
    assert len(rejected) + bool(loaded) <= len(rejected | loaded) <= extract.rows
    assert bool(loaded) == (len(rejected) < extract.rows)
