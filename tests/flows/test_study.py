import pytest

from flows.study import study
from schemas.errors import UserError
from tests.running import load, query, statements, write_folder

pytestmark = pytest.mark.usefixtures("in_prefect")
CELLS = "SELECT study, year, count(*) FROM study_accuracy WHERE sample = 'test' GROUP BY ALL ORDER BY ALL"


def test_a_study_replaces_only_its_own_rows_and_a_mistake_loses_nothing(tmp_path, warehouse):
    settings = "label = 'Synthetic'\nmethods = ['mean_reversion']\n[compute]\nworkers = 1\n"
    load(write_folder(tmp_path / "in", statements(years=5), settings=settings), warehouse)
    quick, page = {"methods": ["random_effects"]}, tmp_path / "firms.duckdb.retail.html"

    lines = study("retail", warehouse, **quick)
    assert lines[0] == "Synthetic" and f"Wrote {page}" in lines
    study("hightech", warehouse, tmp_path / "pages" / "mine.html", **quick)
    assert "The high-tech study" in (tmp_path / "pages" / "mine.html").read_text()
    assert query(warehouse, CELLS) == [("hightech", 2025, 6), ("retail", 2025, 3)]

    study("retail", warehouse, as_of=2023, **quick)
    stored, html = [("hightech", 2025, 6), ("retail", 2024, 3)], page.read_text()
    assert query(warehouse, CELLS) == stored
    assert query(warehouse, "SELECT count(*) FROM study_hypotheses") == [(7 + 6,)]
    assert "these firms for 2024" in html

    for mistake, message in (
        ({"as_of": 2025}, "no firm filed net profit and assets for 2026"),
        ({"methods": ["blend"]}, "not a method of the retail study"),
        ({"out": warehouse}, "the warehouse itself"),
    ):
        with pytest.raises(UserError, match=message):
            study("retail", warehouse, **mistake)
    assert (query(warehouse, CELLS), page.read_text()) == (stored, html)
