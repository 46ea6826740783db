"""The sample cases that are kept beside the repository, against their expected views."""

import csv
from pathlib import Path

import pytest

from schemas.errors import UserError
from tests.extracts.loading import Folder

CASES = Path(__file__).parents[3] / "shared" / "extracts"
TEXT = {"firm_id", "name", "industry", "date", "broker", "rating"}


def comparable(columns, row):
    return [
        "" if cell in (None, "") else str(cell) if name in TEXT else f"{float(cell) + 0.0:.2f}"
        for name, cell in zip(columns, row, strict=True)
    ]


@pytest.mark.skipif(not CASES.exists(), reason="the sample extracts are not beside this checkout")
@pytest.mark.parametrize("case", sorted(CASES.glob("*/in")), ids=lambda path: path.parent.name)
def test_case_gives_its_expected_views(case, tmp_path):
    folder, expected = Folder(tmp_path, case), case.parent / "expected"
    if (expected / "refused.txt").exists():
        with pytest.raises(UserError) as refusal:
            folder.load()
        for word in (expected / "refused.txt").read_text().split():
            assert word in str(refusal.value).lower()
        assert not folder.warehouse.exists()
        return
    folder.load()
    assert folder.sql("SELECT count(*) FROM rejects") == [(int((expected / "rejects.txt").read_text()),)]
    for view in expected.glob("*.csv"):
        columns, *rows = csv.reader(view.read_text(encoding="utf-8").splitlines())
        found = folder.sql(f"SELECT {', '.join(columns)} FROM {view.stem}")
        assert sorted(comparable(columns, row) for row in found) == sorted(
            comparable(columns, r) for r in rows
        )
