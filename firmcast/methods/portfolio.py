"""`portfolio_1` and `portfolio_2`: for each firm, the member that fitted it best (retail paper, Figure 2)."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from firmcast.methods.protocol import Training

MEMBERS = ("random_forest", "dnn", "lstm")


@dataclass(frozen=True)
class Portfolio:
    members: tuple[str, ...]
    # firm_id and `member`, a position in `members`.
    choices: pl.DataFrame
    best_overall: int

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        known = rows.select("firm_id").join(self.choices, "firm_id", how="left", maintain_order="left")
        member = known["member"].fill_null(self.best_overall).to_numpy()
        forecast = rows.select(self.members).to_numpy()[np.arange(rows.height), member]
        return pl.DataFrame({"forecast": forecast, "member": member})

    def predict(self, rows: pl.DataFrame) -> np.ndarray:
        return self.details(rows)["forecast"].to_numpy()


def fit(training: Training, members: tuple[str, ...] = MEMBERS, balanced: bool = False) -> Portfolio:
    """`balanced` divides each member's errors by its overall MAE, or the closest fit would take all."""
    rows = training.rows
    errors = np.abs(rows.select(members).to_numpy() - training.outcome[:, None])
    overall, firm = errors.mean(axis=0), rows["firm_id"].rank("dense").to_numpy() - 1
    by_firm = np.column_stack([np.bincount(firm, error) for error in errors.T])
    choice = (by_firm / overall.clip(1e-12) if balanced else by_firm).argmin(axis=1)
    choices = pl.DataFrame({"firm_id": rows["firm_id"].unique().sort(), "member": choice})
    return Portfolio(members, choices, int(overall.argmin()))
