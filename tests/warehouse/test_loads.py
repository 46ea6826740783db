"""A warehouse that accumulates: restating, reading again and forgetting."""

import random
from dataclasses import replace

import duckdb
import pytest

from firmcast.panel import Panel
from firmcast.support import describe_support
from firmcast.synthetic.files import write_plain
from firmcast.synthetic.panel import synthetic_panel
from flows.load import forget
from schemas import loads, statements
from schemas.errors import UserError
from tests.extracts.loading import Folder
from warehouse.connection import reading
from warehouse.load_queries import panel_outline
from warehouse.loads import last_settings

HEADER = "firm_id,year,name,revenue,cash\n"


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def values(folder):
    return folder.sql("SELECT firm_id, year, revenue, cash FROM statements ORDER BY ALL")


def test_the_views_have_the_columns_of_their_schemas(folder):
    folder.write("a.csv", HEADER + "A,2020,Anvils,5,1\n").load()
    for view in statements.FIRMS, statements.STATEMENTS, statements.TRAFFIC, statements.RATINGS, *loads.VIEWS:
        found = [row[:2] for row in folder.sql(f"DESCRIBE {view.name}")]
        assert found == [(column.name, column.type) for column in view.columns]


def test_the_same_content_is_not_loaded_twice_and_nothing_is_written(folder):
    folder.write("a.csv", HEADER + "A,2020,Anvils,5,1\nB,20200,Bolts,5,1\n").settings(
        "backtest_years = 2"
    ).load()
    before = folder.warehouse.stat()
    (folder.path / "a.csv").rename(folder.path / "renamed.csv")
    summary = folder.write("copy.csv", (folder.path / "renamed.csv").read_bytes()).load()
    after = folder.warehouse.stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert summary.lines(brief=True) == [
        "Nothing new to load: 1 file unchanged.",
        "Rejected 1 row (see the view rejects): 1 x year outside 1900-2100",
    ]
    folder.settings("backtest_years = 4").load()
    with reading(folder.warehouse) as db:
        assert last_settings(db) == "backtest_years = 4"
    assert folder.sql("SELECT count(*) FROM loads") == [(1,)]


def test_a_later_load_restates_value_by_value_and_forgetting_it_brings_them_back(folder):
    folder.write("z.csv", HEADER + "A,2020,Anvils,5,1\n").load()
    folder.write("a.csv", HEADER + "A,2020,Anvils plc,6,\nB,2020,Bolts,7,2\n").load()
    assert values(folder) == [("A", 2020, 6, 1), ("B", 2020, 7, 2)]
    assert folder.sql("SELECT * EXCLUDE (about, load_id) FROM restatements ORDER BY item") == [
        ("A", None, "name", None, None, "a.csv", "Anvils", "Anvils plc"),
        ("A", 2020, "revenue", 5, 6, "a.csv", None, None),
    ]
    assert "restated 2 values" in forget(folder.warehouse, 2)[1]
    assert folder.settings('[extracts]\ndecimal = "."').load().files[0].status == "withdrawn"
    assert values(folder) == [("A", 2020, 5, 1)]
    assert (folder.sql("SELECT name FROM firms"), folder.sql("FROM restatements")) == ([("Anvils",)], [])
    assert "already withdrawn" in forget(folder.warehouse, 2)[0]
    forget(folder.warehouse, 2, undo=True)
    assert values(folder) == [("A", 2020, 6, 1), ("B", 2020, 7, 2)]
    with pytest.raises(UserError, match="has no load 9"):
        forget(folder.warehouse, 9)


def test_within_a_load_the_last_name_wins_even_if_it_is_a_copy(folder):
    for name, revenue in ("B.csv", 1), ("a.csv", 2), ("a/a.csv", 1):
        folder.write(name, HEADER + f"A,2020,Anvils,{revenue},1\n")
    folder.load()
    assert folder.sql("SELECT file FROM loads") == [("a.csv",), ("a/a.csv",)]
    assert values(folder) == [("A", 2020, 1, 1)]


def test_two_sites_can_have_files_with_the_same_bytes(folder):
    folder.write("firms.csv", "firm_id,year,website,cash\nA,2020,a.example,1\nB,2020,b.example,1\n")
    for site in "ab":
        folder.write(f"{site}.example_ahrefs.csv", "Date,Avg. organic traffic\n2020-01-01,0\n").load()
    assert folder.sql("SELECT firm_id FROM traffic ORDER BY 1") == [("A",), ("B",)]


def test_reading_again_under_new_settings_keeps_the_rank_and_the_time(folder):
    folder.write("old.csv", HEADER + "A,2020,Anvils,5,1\n").load()
    folder.write("new.csv", HEADER + "A,2020,Anvils,7,\n").load()
    before = folder.sql("SELECT load_id, file, loaded_at FROM loads")
    summary = folder.settings('[extracts.files."old*"]\nunit = 1000').load()
    assert [file.status for file in summary.files] == ["unchanged", "read again"]
    assert folder.sql("SELECT load_id, file, loaded_at FROM loads") == before
    assert values(folder) == [("A", 2020, 7, 1000)]
    (folder.path / "old.csv").rename(folder.path / "2020.csv")
    assert not any(file.was_read for file in folder.load().files)


def test_a_file_that_no_longer_fits_or_is_overwritten_takes_nothing_with_it(folder):
    first = "firm_id,year,Sales\nA,2020,5\nB,2020,6\n"
    folder.write("a.csv", first).settings('[extracts.columns]\nSales = "revenue"').load()
    assert "were kept" in folder.settings("").load().warnings[0]
    [warning] = folder.write("a.csv", "firm_id,year,revenue\nA,2020,7\n").load().warnings
    assert "lacks 1 row" in warning
    assert values(folder) == [("A", 2020, 7, None), ("B", 2020, 6, None)]
    [warning] = folder.write("a.csv", first).settings('[extracts.columns]\nSales = "revenue"').load().warnings
    assert "firmcast forget 2" in warning


def test_total_liabilities_are_worked_out_after_files_are_merged(folder):
    folder.write(
        "a.csv",
        "firm_id,year,total_assets,long_term_liabilities\nA,2020,10,1\nB,2020,10,1\nC,2020,10,\nD,2020,,1\n",
    )
    folder.write(
        "b.csv", "firm_id,year,equity,current_liabilities\nA,2020,3,2\nB,2020,,2\nC,2020,,2\n"
    ).load()
    found = folder.sql("SELECT firm_id, total_liabilities FROM statements ORDER BY 1")
    assert found == [("A", 7), ("B", 3), ("C", None)]


def test_any_history_of_loads_resolves_as_a_plain_replay_does(folder):
    """A value in a coarser unit does not replace one that rounds to it, whatever came between them."""
    rng, history = random.Random(0), []
    units = [1, 1000, 10**6, 1000, 1, 10**6]
    folder.settings("".join(f'[extracts.files."{n}.csv"]\nunit = {unit}\n' for n, unit in enumerate(units)))
    for number, unit in enumerate(units):
        true = {
            firm: 1_234_321 * firm + rng.choice([0, 0, 800, 900_000]) for firm in rng.sample(range(1, 40), 25)
        }
        given = {str(firm): round(amount / unit) for firm, amount in true.items()}
        given = {firm: amount for firm, amount in given.items() if amount % 10}
        folder.write(
            f"{number}.csv", "firm_id,year,revenue\n" + "".join(f"{f},2020,{a}\n" for f, a in given.items())
        )
        history.append((unit, given))
        if number % 2:
            folder.load()

    def replayed(steps):
        state, restated = {}, 0
        for unit, given in steps:
            for firm, amount in given.items():
                old, old_unit = state.get(firm, (None, unit))
                if unit <= old_unit or round(old / unit) != amount:
                    restated += old not in (None, amount * unit)
                    state[firm] = amount * unit, unit
        return {firm: amount for firm, (amount, _) in state.items()}, restated

    def stored():
        return dict(folder.sql("SELECT firm_id, revenue FROM statements")), len(
            folder.sql("FROM restatements")
        )

    assert stored() == replayed(history)
    forget(folder.warehouse, 5)
    assert stored() == replayed(history[:4] + history[5:])


def test_a_refusal_after_a_good_file_keeps_nothing_and_users_tables_survive(folder):
    folder.write("a.csv", HEADER + "A,2020,Anvils,5,1\n").load()
    with duckdb.connect(folder.warehouse) as db:
        db.execute("CREATE TABLE mine AS SELECT 1")
    folder.write("b.csv", HEADER + "B,2020,Bolts,5,1\n").write("c.csv", b"\xff").refusal()
    (folder.path / "c.csv").unlink()
    folder.load()
    assert (folder.sql("FROM mine"), len(values(folder))) == ([(1,)], 2)


def test_the_outline_of_a_panel_supports_what_the_panel_does(folder):
    panel = synthetic_panel(20, 4)
    panel = replace(panel, statements=panel.statements.with_columns(cash=None, equity=0.0))
    write_plain(panel, folder.path)
    folder.load()
    with reading(folder.warehouse) as db:
        assert describe_support(Panel(**panel_outline(db))) == describe_support(panel)
