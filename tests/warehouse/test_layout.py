import sqlite3

import pytest

from schemas.catalog import VIEWS
from schemas.errors import UserError
from tests.running import change, query
from warehouse import connection, layout
from warehouse.atomic import writing
from warehouse.connection import reading


@pytest.fixture
def warehouse(tmp_path):
    with writing(tmp_path / "firms.duckdb"):
        pass
    return tmp_path / "firms.duckdb"


def test_every_view_has_its_schemas_columns_and_comments(warehouse):
    listed = "SELECT view_name, comment FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal"
    assert dict(query(warehouse, listed)) == {view.name: view.description for view in VIEWS}
    with reading(warehouse) as db:
        for view in VIEWS:
            described = [row[:2] for row in db.execute(f"DESCRIBE {view.name}").fetchall()]
            assert described == [(column.name, column.type) for column in view.columns], view.name
            comments = db.execute(
                "SELECT comment FROM duckdb_columns() WHERE schema_name = 'main' AND table_name = ? "
                "ORDER BY column_index",
                [view.name],
            ).fetchall()
            assert comments == [(column.description,) for column in view.columns], view.name
            assert all(comment for (comment,) in comments), view.name


@pytest.mark.parametrize("opening", [reading, writing])
def test_a_newer_format_is_refused_and_left_alone(warehouse, opening):
    change(warehouse, "UPDATE firmcast_store.format SET version = version + 1")
    before = warehouse.read_bytes()
    with pytest.raises(UserError, match="Upgrade firmcast"), opening(warehouse):
        pass
    assert warehouse.read_bytes() == before


def test_a_migration_step_runs_once(warehouse, monkeypatch):
    old = connection.FORMAT_VERSION
    for module in connection, layout:
        monkeypatch.setattr(module, "FORMAT_VERSION", old + 1)
    monkeypatch.setitem(layout.STEPS, old, lambda db: db.execute("CREATE TABLE migrated AS SELECT 7"))
    for _ in range(2):
        with writing(warehouse):
            pass
    assert query(warehouse, "FROM migrated, firmcast_store.format") == [(7, old + 1)]


def test_a_column_that_an_older_firmcast_lacked_is_added(warehouse):
    change(warehouse, "ALTER TABLE firmcast_store.forecasts DROP COLUMN last_value")
    with writing(warehouse):
        pass
    assert query(warehouse, "SELECT last_value FROM forecasts") == []


def make_sqlite(path):
    db = sqlite3.connect(path)
    db.execute("CREATE TABLE mine (a)")
    db.close()


OTHER_FILES = {
    "statements.csv": lambda path: path.write_text("firm_id,year\n1,2020\n"),
    "empty.duckdb": lambda path: path.touch(),
    "other.sqlite": make_sqlite,
    "other.duckdb": lambda path: change(path, "CREATE TABLE mine AS SELECT 1"),
}


@pytest.mark.parametrize("name", OTHER_FILES)
@pytest.mark.parametrize("opening", [reading, writing])
def test_some_other_file_is_refused_and_left_alone(tmp_path, name, opening):
    OTHER_FILES[name](path := tmp_path / name)
    before = path.read_bytes()
    with pytest.raises(UserError, match="left as it is"), opening(path):
        pass
    assert path.read_bytes() == before


def test_a_users_table_is_not_replaced_by_a_view_of_its_name(warehouse):
    change(warehouse, "DROP VIEW scorecard; CREATE TABLE scorecard AS SELECT 3")
    with pytest.raises(UserError, match="RENAME TO my_scorecard"), writing(warehouse):
        pass
    assert query(warehouse, "FROM scorecard") == [(3,)]
