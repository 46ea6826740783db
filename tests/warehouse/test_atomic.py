"""Promises 4 and 5: a write is whole or absent, and readers and runs never block each other."""

import signal
import subprocess
import sys
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest

from schemas.errors import UserError
from tests.running import change, query, run, statements, write_folder
from warehouse.atomic import turn, writing

USERS_OWN = """
    CREATE TABLE loans (id INTEGER PRIMARY KEY, parent INTEGER REFERENCES loans (id), amount INTEGER);
    INSERT INTO loans VALUES (1, NULL, 500);
    CREATE VIEW exposure AS SELECT sum(amount) AS total, (SELECT count(*) FROM firms) AS firms FROM loans;
"""


@pytest.fixture
def warehouse(tmp_path):
    path = tmp_path / "firms.duckdb"
    with writing(path) as db:
        db.execute("CREATE TABLE marks (mark INTEGER)")
    change(path, USERS_OWN)
    return path


def mark(warehouse, number=1):
    with writing(warehouse) as db:
        db.execute("INSERT INTO marks VALUES (?)", [number])


def assert_whole(warehouse, marks, total=500):
    assert query(warehouse, "FROM marks ORDER BY mark") == [(number,) for number in marks]
    assert query(warehouse, "FROM exposure") == [(total, 0)]


@contextmanager
def program(code, warehouse):
    """Another process, once it has printed a line. Its `input()` returns when its standard input gets one."""
    command = [
        sys.executable,
        "-u",
        "-c",
        f"import duckdb, sys, pathlib; path = pathlib.Path(sys.argv[1])\n{code}",
    ]
    with subprocess.Popen(
        [*command, warehouse], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as other:
        try:
            other.first_line = other.stdout.readline()
            yield other
        finally:
            other.kill()


HOLDER = """
db = duckdb.connect(path)
db.execute('INSERT INTO loans VALUES (2, 1, 70)')
print(); input()
db.close()
"""
WRITER = """
from warehouse.atomic import writing
with writing(path) as db:
    db.execute('INSERT INTO marks VALUES (9)')
    print(); input()
"""


def test_a_write_keeps_the_users_tables_and_leaves_no_copy(warehouse):
    mark(warehouse)
    assert_whole(warehouse, [1])
    assert {file.name for file in warehouse.parent.iterdir()} <= {"firms.duckdb", "firms.duckdb.lock"}


def test_an_error_during_the_write_changes_no_byte(warehouse):
    before = warehouse.read_bytes()
    with pytest.raises(ZeroDivisionError), writing(warehouse) as db:
        db.execute("INSERT INTO marks VALUES (?)", [1])
        db.execute("INSERT INTO marks VALUES (?)", [1 / 0])
    assert warehouse.read_bytes() == before


@pytest.mark.parametrize("room", [0.5, 1.2], ids=["for the copy", "for the new rows"])
def test_a_disk_without_room_leaves_the_last_good_file(warehouse, room):
    limit = int(room * warehouse.stat().st_size)
    code = f"""
import resource
from schemas.errors import UserError
from warehouse.atomic import writing
resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))
try:
    with writing(path) as db:
        db.execute("INSERT INTO marks SELECT (hash(range) % 2000000000)::INTEGER FROM range(2000000)")
except UserError as error:
    print(error)
"""
    with program(code, warehouse) as writer:
        assert "could not be written" in writer.first_line
    assert_whole(warehouse, [])
    assert not list(warehouse.parent.glob("*.writing*"))


def test_a_kill_during_the_write_is_cleared_up_by_the_next(warehouse):
    with program(WRITER, warehouse) as writer:
        writer.send_signal(signal.SIGKILL)
    assert list(warehouse.parent.glob("*.writing"))
    assert_whole(warehouse, [])
    mark(warehouse)
    assert_whole(warehouse, [1])
    assert not list(warehouse.parent.glob("*.writing*"))


def test_an_open_reader_does_not_block_a_write_and_keeps_its_snapshot(warehouse):
    code = (
        "db = duckdb.connect(path, read_only=True); print(); input(); print(db.sql('FROM marks').fetchall())"
    )
    with program(code, warehouse) as reader:
        mark(warehouse)
        assert reader.communicate("\n")[0] == "[]\n"
    assert_whole(warehouse, [1])


def test_a_write_does_not_block_a_reader_and_the_next_writer_waits_for_it(warehouse, caplog):
    with program(WRITER, warehouse) as writer:
        assert_whole(warehouse, [])
        threading.Timer(0.5, writer.communicate, ["\n"]).start()
        mark(warehouse)
    assert_whole(warehouse, [1, 9])
    assert "Waiting for another firmcast command" in caplog.text


def test_no_other_program_can_write_to_the_file_that_is_about_to_be_replaced(warehouse):
    code = "try: duckdb.connect(path)\nexcept duckdb.IOException as error: print(error)"
    with writing(warehouse), program(code, warehouse) as other:
        assert "Could not set lock" in other.first_line


def test_a_holder_is_named_when_the_wait_runs_out(warehouse):
    with program(HOLDER, warehouse) as holder:
        with pytest.raises(UserError, match=f"held by .*PID {holder.pid}"), turn(warehouse, 0.005):
            mark(warehouse)
        holder.communicate("\n")
    assert_whole(warehouse, [], total=570)


@pytest.mark.parametrize("crashes", [False, True], ids=["closes", "leaves a WAL"])
def test_a_holder_is_waited_for_and_its_changes_are_kept(warehouse, crashes, caplog):
    wal = Path(f"{warehouse}.wal")
    with program(HOLDER, warehouse) as holder:
        assert wal.exists()
        threading.Timer(0.5, holder.kill if crashes else lambda: holder.communicate("\n")).start()
        with turn(warehouse, 1):
            mark(warehouse)
    assert f"PID {holder.pid}" in caplog.text
    assert not wal.exists()
    assert_whole(warehouse, [1], total=570)


def test_a_symlink_is_followed_and_the_mode_is_kept(warehouse, tmp_path):
    warehouse.chmod(0o640)
    (link := tmp_path / "link.duckdb").symlink_to(warehouse)
    mark(link)
    assert link.is_symlink()
    assert warehouse.stat().st_mode & 0o777 == 0o640
    assert_whole(warehouse, [1])


@pytest.mark.slow
def test_a_duckdb_1_4_client_reads_every_view(tmp_path):
    warehouse = tmp_path / "firms.duckdb"
    run(
        write_folder(tmp_path / "first", statements().filter(year=2025), "2025.csv"),
        warehouse,
        methods=["last_year"],
    )
    run(
        write_folder(tmp_path / "in", statements(120)),
        warehouse,
        methods=["last_year", "mean_reversion", "altman_z"],
    )
    uv = Path(sys.executable).with_name("uv")
    install = [
        uv,
        "pip",
        "install",
        "-q",
        "-p",
        sys.executable,
        "--target",
        tmp_path / "old",
        "duckdb==1.4.*",
    ]
    subprocess.run(install, check=True)
    code = """
import duckdb, sys
db = duckdb.connect(sys.argv[1], read_only=True)
views = db.sql("SHOW TABLES").fetchall()
print(duckdb.__version__[:3], [(name, len(db.sql(f"FROM {name}").fetchall())) for (name,) in views])
"""
    old = subprocess.run(
        [sys.executable, "-c", code, warehouse], cwd=tmp_path / "old", capture_output=True, text=True
    )
    counts = [(name, len(query(warehouse, f"FROM {name}"))) for (name,) in query(warehouse, "SHOW TABLES")]
    assert old.stdout == f"1.4 {counts}\n", old.stderr
