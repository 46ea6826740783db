"""The papers' variables as their methods read them: standardised, and with those that need a fit."""

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from firmcast.features.clusters import Clusters
from firmcast.features.firm_effects import PanelRegression
from firmcast.features.scaling import Scaler
from firmcast.methods.protocol import Training, Unsupported

# Each is left out where the variables that it comes from are.
DERIVED = ("growth_squared", "growth_x_traffic", "cluster", "firm_effect")
PRODUCTS = {"growth_squared": ("growth", "growth"), "growth_x_traffic": ("growth", "traffic")}


@dataclass(frozen=True)
class Inputs:
    scaler: Scaler
    products: tuple[str, ...]
    clusters: Clusters | None = None
    regression: PanelRegression | None = None

    @classmethod
    def fit(cls, training: Training, derived: tuple[str, ...]) -> Self:
        rows = training.rows
        scaler = Scaler.fit(rows, training.variables)
        if not scaler.scales:
            raise Unsupported("none of its variables differs between the training rows")
        products = (
            name for name in PRODUCTS if name in derived and set(PRODUCTS[name]) <= set(scaler.scales)
        )
        inputs = cls(scaler, tuple(products))
        if "cluster" in derived and "growth" in scaler.scales:
            growth = scaler.scales["growth"].standardise(rows["growth"].drop_nulls())
            inputs = replace(inputs, clusters=Clusters.fit(growth, training.settings.seed))
        if "firm_effect" in derived:
            # With one year of outcomes there is no effect to estimate, and with no firm variance it is 0.
            with suppress(Unsupported):
                regression = PanelRegression.fit(rows, inputs.columns(rows))
                if (regression.effects["effect"] != 0).any():
                    inputs = replace(inputs, regression=regression)
        return inputs

    @classmethod
    def fit_for_regression(cls, training: Training, derived: tuple[str, ...]) -> Self:
        """The firm's effect is an input to the learners alone."""
        return cls.fit(training, tuple(name for name in derived if name != "firm_effect"))

    def columns(self, rows: pl.DataFrame) -> dict[str, np.ndarray]:
        columns = self.scaler.transform(rows)
        for name in self.products:
            first, second = PRODUCTS[name]
            columns[name] = columns[first] * columns[second]
        if self.clusters:
            columns["cluster"] = self.clusters.assign(columns["growth"])
        if self.regression:
            columns["firm_effect"] = self.regression.firm_effect(rows)
        return columns

    def matrix(self, rows: pl.DataFrame) -> np.ndarray:
        return np.stack(list(self.columns(rows).values()), axis=1, dtype=np.float32)
