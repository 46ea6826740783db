import numpy as np
import polars as pl
import pytest

from firmcast.evaluation.fitting import fit_methods, with_members
from firmcast.methods.registry import METHODS
from firmcast.synthetic.panel import synthetic_panel
from schemas.settings import ModelSettings
from tests.panels import last_fold, training_on

# Three firms over two years, with every outcome 0. Mean absolute errors:
#
#              forest  dnn  lstm      over the overall MAE
#   firm 0        1     3     6       0.50  0.75  1.00
#   firm 1        2     3     9       1.00  0.75  1.50
#   firm 2        3     6     3.3     1.50  1.50  0.55
#   overall       2     4     6.1
TRAINING = training_on(
    np.zeros((3, 2)),
    random_forest=np.array([[1, -1], [4, 0], [-3, 3.0]]),
    dnn=np.array([[2, 4], [-3, 3], [6, 6.0]]),
    lstm=np.array([[6, -6], [9, 9], [0, 6.6]]),
)
ROWS = pl.DataFrame(
    {"firm_id": ["000002", "new", "000000", "000001"], "random_forest": 10, "dnn": 20, "lstm": 30}
)


@pytest.mark.parametrize(
    ("name", "expected"), [("portfolio_1", [10, 10, 10, 10]), ("portfolio_2", [30, 10, 10, 20])]
)
def test_portfolios_match_a_worked_example(name, expected):
    assert METHODS[name].fit(TRAINING).predict(ROWS).tolist() == expected


def test_portfolio_1_chooses_by_firm_and_gives_a_new_firm_the_best_overall():
    training = training_on(
        np.zeros((3, 1)), random_forest=np.c_[[0, 9, 9.0]], dnn=np.c_[[2, 1, 2.0]], lstm=np.c_[[5, 5, 1.0]]
    )
    assert METHODS["portfolio_1"].fit(training).predict(ROWS).tolist() == [30, 20, 10, 20]


def test_portfolios_reuse_their_members_fits():
    fold, _ = last_fold(synthetic_panel(30, 5))
    names = []

    def run(jobs):
        names.extend(job.name.split()[0] for job in jobs)
        return [job() for job in jobs]

    fits, _ = fit_methods(with_members(["portfolio_1", "portfolio_2"], METHODS), [fold], ModelSettings(), run)
    assert sorted(names) == ["dnn", "last_year", "lstm", "portfolio_1", "portfolio_2", "random_forest"]
    made = {name: fit.forecasts["forecast"].to_numpy() for (name, _), fit in fits.items()}
    taken = np.array([made["portfolio_2"] == made[member] for member in ("random_forest", "dnn", "lstm")])
    assert taken.any(axis=0).all() and taken.any(axis=1).all()
