"""Accuracy at horizon 2 on listed firms. With `-s`, this prints the figures in docs/failure.md."""

import time

import numpy as np
import polars as pl
import pytest

from firmcast.failure.registry import METHODS
from tests.failure.panels import failure_run

# AUCs measured by another program on the same rows: Altman's Z'', last ROA, and a prototype of boosted.
REFERENCE = {"us": (0.631, 0.850, 0.922), "cn": (0.641, 0.834, 0.860), "br": (0.731, 0.746, 0.866)}


@pytest.mark.slow
def test_boosted_ranks_best_and_beats_the_base_rate(real_panel):
    leads = []
    for name, (altman_z, last_year, prototype) in REFERENCE.items():
        panel, started = real_panel(name), time.process_time()
        accuracy = failure_run(panel, METHODS).tables["failure_accuracy"]
        with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_width_chars=200, float_precision=3):
            print(f"{name}: {time.process_time() - started:.0f} s of CPU", accuracy)
        auc = dict(accuracy.filter(horizon=2).select("method", "auc").rows())
        assert (auc["altman_z"], auc["last_year"]) == pytest.approx((altman_z, last_year), abs=0.005)
        assert auc["boosted"] >= max(auc.values()) - 0.005
        boosted = accuracy.filter(method="boosted")
        assert (boosted["brier"] < boosted["base_rate_brier"]).all()
        leads.append(auc["boosted"] - prototype)
    assert np.mean(leads) > 0
