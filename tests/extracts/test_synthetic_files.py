import pytest

from firmcast.synthetic.files import write_extracts, write_plain
from firmcast.synthetic.panel import synthetic_panel


@pytest.mark.parametrize(("write", "rejects"), [(write_plain, 0), (write_extracts, 3)])
def test_the_files_load_back_as_the_panel(folder, write, rejects):
    panel = synthetic_panel(80, 6, seed=1)
    assert panel.firms["bankrupt_year"].head(40).count()
    write(panel, folder.path)
    summary = folder.load()
    for view in "firms", "statements", "traffic", "ratings":
        assert set(folder.sql(f"FROM {view}")) == set(getattr(panel, view).rows())
    assert (summary.rejected, summary.warnings, summary.unrecognised) == (rejects, [], [])


def test_the_same_panel_gives_the_same_bytes_under_names_that_say_synthetic(tmp_path):
    for name in "ab":
        write_extracts(synthetic_panel(30, 4), tmp_path / name)
    first, second = ({file.name: file.read_bytes() for file in (tmp_path / name).iterdir()} for name in "ab")
    assert first == second
    assert len(first) == 5
    assert all(name.startswith("synthetic_") for name in first)
