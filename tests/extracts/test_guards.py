"""Mistakes that no single row shows, and loads restricted to some firms."""

import pytest

from tests.extracts.loading import statements

FIRMS = [f"{number:03}" for number in range(1, 9)]


@pytest.mark.parametrize("year", [2020, 2021])
def test_a_file_in_thousands_is_refused_until_its_unit_is_declared(folder, year):
    folder.write("old.csv", statements(FIRMS, [2019, 2020])).load()
    message = folder.write("new.csv", statements(FIRMS, [year], times=0.001)).refusal()
    assert "1,000 times smaller" in message
    assert 'unit = 1000 under [extracts.files."new.csv"]' in message
    assert folder.settings('[extracts.files."new.csv"]\nunit = 1000').load().warnings == []
    assert folder.sql(f"SELECT revenue FROM statements WHERE firm_id = '001' AND year = {year}") == [
        ((year - 1900) * 7000,)
    ]


def test_a_wrong_unit_in_the_first_load_can_be_mended(folder):
    folder.write("old.csv", statements(FIRMS, [2019], times=0.001)).load()
    message = folder.write("new.csv", statements(FIRMS, [2020])).refusal()
    assert 'unit = 1000 under [extracts.files."old.csv"]' in message
    assert "firmcast forget 1" in message
    folder.settings('[extracts.files."old.csv"]\nunit = 1000').load()
    assert folder.sql("SELECT min(revenue) FROM statements") == [(119 * 7000,)]


def test_a_jump_between_years_is_refused_unless_it_is_declared_real(folder):
    later = statements(FIRMS, [2021], times=1000).partition("\n")[2]
    message = folder.write("a.csv", statements(FIRMS, [2019, 2020]) + later).refusal()
    assert "2021 are about 1,000 times larger than for 2020" in message
    assert folder.settings('[extracts.files."a.csv"]\nallow_jumps = true').load().files[0].rows == 24


def test_one_column_in_a_wrong_unit_is_refused(folder):
    folder.write("a.csv", statements(FIRMS, [2019], net_profit=50_000))
    assert "values of net_profit" in folder.write("b.csv", statements(FIRMS, [2020], net_profit=50)).refusal()


def test_a_few_firms_may_jump(folder):
    start_ups = statements(FIRMS[:3], [2018], times=0.001).partition("\n")[2]
    many = FIRMS + [f"X{number}" for number in range(20)]
    assert folder.write("a.csv", statements(many, [2019, 2020]) + start_ups).load().warnings == []


def test_ids_that_match_no_known_firm_and_emptied_columns_are_reported(folder):
    folder.write("a.csv", statements(FIRMS, [2019], equity=5)).load()
    [emptied] = folder.write("b.csv", statements(FIRMS, [2020])).load().warnings
    assert emptied.startswith("Filled for 2019 but empty for 2020: equity, total_liabilities.")
    summary = folder.write("c.csv", statements([firm.lstrip("0") for firm in FIRMS], [2021])).load()
    [warning] = [line for line in summary.lines(brief=True) if line.startswith("Warning")]
    assert all(part in warning for part in ("c.csv", "(0 of 8)", '"1"', '"001"', "forget 3"))


def test_a_pattern_that_matches_nothing_and_a_future_year_are_reported(folder):
    folder.write("a.csv", statements("A", [2091])).settings('[extracts.files."olt_*"]\nunit = 1000')
    pattern, year = folder.load().warnings
    assert "olt_*" in pattern
    assert "2091" in year


def kept(folder):
    return folder.sql("SELECT firm_id, list(year ORDER BY year) FROM statements GROUP BY 1 ORDER BY 1")


def test_a_firm_is_kept_from_the_year_in_which_it_qualifies(folder):
    folder.settings('[extracts]\nmin_revenue = 100\nindustries = ["47", "mining"]')
    rows = ["grows,2019,47.11,5", "grows,2020,47.11,100", "shrinks,2019,Mining,500", "shrinks,2020,62.01,5"]
    rows += ["small,2020,47.11,99", "other,2020,62.47,500"]
    folder.write("b.csv", "firm_id,year,industry,revenue\n" + "\n".join(rows))
    folder.write("a.csv", "firm_id,year,cash\ngrows,2019,1\ngrows,2020,1\n").load()
    assert kept(folder) == [("grows", [2020]), ("shrinks", [2019, 2020])]
    assert folder.sql("SELECT file, rows, excluded, rejected FROM loads") == [
        ("a.csv", 2, 1, 0),
        ("b.csv", 6, 3, 0),
    ]
    assert folder.sql("SELECT count(*) FROM firms") == [(2,)]

    folder.write("c.csv", "firm_id,year,revenue\nshrinks,2021,1\nsmall,2021,1\n").load()
    assert kept(folder) == [("grows", [2020]), ("shrinks", [2019, 2020, 2021])]

    folder.write("d.csv", "firm_id,year,industry,revenue\nsmall,2018,47.11,100\n").load()
    assert kept(folder)[2] == ("small", [2018, 2020, 2021])
    assert not any(file.was_read for file in folder.load().files)
