import pytest

from schemas.errors import UserError
from tasks.settings import resolve_settings
from tests.running import load, statements, write_folder

SETTINGS = "backtest_years = 5\nlabel = 'ours'\n[models]\nseed = 4\n[extracts]\ndecimal = '.'\n"


def test_flags_come_before_the_config_file_and_that_before_the_folders(tmp_path):
    folder = write_folder(tmp_path / "in", statements(), settings=SETTINGS)
    (config := tmp_path / "try.toml").write_text(
        "backtest_years = 2\nlabel = 'trial'\n[models]\ntune = true\n"
    )
    found = resolve_settings(folder, tmp_path / "firms.duckdb", config, backtest_years=0, as_of=None)
    assert (found.backtest_years, found.label, found.models.seed, found.models.tune) == (0, "trial", 4, True)


def test_a_folder_without_settings_gets_the_last_ones_less_their_extracts(tmp_path):
    load(write_folder(tmp_path / "in", statements(), settings=SETTINGS), tmp_path / "firms.duckdb")
    found = resolve_settings(write_folder(tmp_path / "next", statements()), tmp_path / "firms.duckdb")
    assert (found.backtest_years, found.extracts.decimal) == (5, None)


def test_an_unknown_key_names_its_file_and_the_nearest_key(tmp_path):
    folder = write_folder(tmp_path, statements(), settings="[compute]\nworker = 2\n")
    with pytest.raises(UserError, match=r'firmcast\.toml: compute: "worker" is not.*Did you mean "workers"'):
        resolve_settings(folder, tmp_path / "firms.duckdb")
