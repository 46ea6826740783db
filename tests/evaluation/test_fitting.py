from polars.testing import assert_frame_equal

from firmcast.evaluation import fitting
from firmcast.jobs import run_here
from firmcast.synthetic.panel import synthetic_panel
from firmcast.yearly import forecast_all
from schemas.settings import Settings


def test_sharing_the_drivers_among_jobs_changes_no_result(monkeypatch):
    panel, names = synthetic_panel(firms=200, years=5), []
    settings = Settings(methods=("blend", "boosted"), backtest_years=0, sales_growth=())

    def run(jobs):
        names.extend(job.name for job in jobs)
        return run_here(jobs)

    whole = forecast_all(panel, 2025, settings, run_here).tables
    monkeypatch.setattr(fitting, "EXPLAINED_PER_JOB", 100)
    shared = forecast_all(panel, 2025, settings, run).tables
    assert [name.split()[0] for name in names if name.endswith("part 2")] == ["blend", "boosted"]
    for table in "forecasts", "failure_risk", "drivers":
        assert_frame_equal(shared[table], whole[table], abs_tol=1e-4)
