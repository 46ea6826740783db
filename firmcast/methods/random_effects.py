"""`random_effects`: both papers' panel regression, forecasting with each firm's effect."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.features.firm_effects import PanelRegression
from firmcast.features.fitted import DERIVED, Inputs
from firmcast.methods.protocol import Training


@dataclass(frozen=True)
class WithFirmEffects:
    inputs: Inputs
    regression: PanelRegression

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        common = self.regression.linear(self.inputs.columns(rows), rows.height)
        return common + self.regression.firm_effect(rows)


def fit(training: Training, derived: tuple[str, ...] = DERIVED, fixed: bool = False) -> WithFirmEffects:
    """`fixed` gives the fixed-effects regression that the high-tech study sets beside it."""
    inputs = Inputs.fit_for_regression(training, derived)
    return WithFirmEffects(inputs, PanelRegression.fit(training.rows, inputs.columns(training.rows), fixed))
