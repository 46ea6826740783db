import numpy as np
import polars as pl
import pytest
from statsmodels.tsa.seasonal import STL

from firmcast.features.expressions import with_position
from firmcast.features.stl import past_only_stl
from firmcast.studies.leakage import _whole_series_stl
from tests.panels import long_rows


def ragged_rows():
    """Firms with years that were not filed, and years that were filed without the value."""
    rng = np.random.default_rng(1)
    value = np.where(rng.random((25, 14)) < 0.05, np.nan, rng.standard_t(3, (25, 14)) * 10)
    rows = long_rows(value=value).fill_nan(None)
    return with_position(rows.filter(rng.random(rows.height) > 0.05))


def run_of(known, firm, year, step):
    years = []
    while (firm, year) in known:
        years.append(known[firm, year])
        year += step
    return years[::step]


def parts_by_statsmodels(series, at, period=2, seasonal=3):
    if len(series) < 2 * period:
        return series[at], 0, 0
    fit = STL(np.array(series), period=period, seasonal=seasonal).fit()
    return fit.trend[at], fit.seasonal[at], fit.resid[at]


@pytest.mark.parametrize(("period", "seasonal"), [(2, 3), (2, 5), (3, 3), (3, 5)])
def test_past_only_stl_equals_statsmodels_on_each_prefix(period, seasonal):
    rows = ragged_rows()
    known = {(firm, year): value for firm, year, value, _ in rows.drop_nulls().iter_rows()}
    found = past_only_stl(rows["value"], rows["position"], period, seasonal)
    assert (found["seasonal"] != 0).sum() > 100
    for (firm, year, value, _), parts in zip(rows.iter_rows(), found.iter_rows(), strict=True):
        if value is None:
            assert parts == (None, None, None)
        else:
            expected = parts_by_statsmodels(run_of(known, firm, year, -1), -1, period, seasonal)
            assert parts == pytest.approx(expected, abs=1e-9)


def test_the_published_form_equals_statsmodels_on_the_whole_series():
    rows = ragged_rows()
    known = {(firm, year): value for firm, year, value, _ in rows.drop_nulls().iter_rows()}
    found = rows.hstack(_whole_series_stl(rows["value"], rows["position"])).filter(
        pl.col("value").is_not_null()
    )
    for firm, year, _, _, *parts in found.iter_rows():
        before, after = run_of(known, firm, year - 1, -1), run_of(known, firm, year, 1)
        assert parts == pytest.approx(parts_by_statsmodels(before + after, len(before)), abs=1e-9)
