"""How `blend` joins a run: ROE builds on ROA, and the scenarios have folds of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from firmcast.evaluation.fitting import KEY, Fit, Fits, Key, Plan, Step
from firmcast.evaluation.folds import Fold, make_examples
from firmcast.methods.blend import roa, roe, scenarios
from schemas.settings import Settings

BLEND = "blend"
SCENARIOS = "scenarios"


@dataclass(frozen=True)
class BlendPlan:
    # Each by origin. ROA is fitted even where only ROE is wanted.
    roa: dict[int, Fold]
    roe: dict[int, Fold]
    given_sales: dict[int, Fold]
    growths: tuple[float, ...]

    @classmethod
    def make(cls, features: pl.DataFrame, folds: Sequence[Fold], settings: Settings) -> Self:
        by_target = {t: {fold.origin: fold for fold in folds if fold.target == t} for t in ("roa", "roe")}
        origins = sorted({fold.origin for fold in folds})
        if absent := [origin for origin in origins if origin not in by_target["roa"]]:
            ahead = make_examples(features, "roa", settings.sample)
            by_target["roa"] |= {origin: ahead.fold(origin) for origin in absent}
        given = {}
        if settings.sales_growth:
            examples = make_examples(features, "roa", settings.sample, "given_sales")
            given = {origin: examples.fold(origin) for origin in origins}
        return cls(by_target["roa"], by_target["roe"], given, tuple(dict.fromkeys(settings.sales_growth)))

    def steps(self, origin: int) -> Plan:
        plan = {(BLEND, fold): Step(roa.METHOD, {}, year == origin) for year, fold in self.roa.items()}
        for year, fold in self.roe.items():
            plan[BLEND, fold] = Step(roe.METHOD, {roe.ROA: (BLEND, self.roa[year])})
        for year, fold in self.given_sales.items():
            plan[SCENARIOS, fold] = Step(scenarios.method(self.growths if year == origin else ()), {})
        return plan

    def roe_drivers(self, fits: Fits, origin: int) -> dict[Key, Fit]:
        """The fit of ROE at the origin, with its drivers, if there is one."""
        if origin not in self.roe or (key := (BLEND, self.roe[origin])) not in fits:
            return {}
        of_roa = fits[BLEND, self.roa[origin]].drivers
        assert of_roa is not None
        drivers = roe.drivers(of_roa, _rows(self.roe[origin]), fits[key].forecasts["forecast"])
        return {key: replace(fits[key], drivers=drivers)}

    def why_no_scenarios(self, reasons: dict[Key, str], origin: int) -> str | None:
        return reasons.get((SCENARIOS, self.given_sales[origin])) if self.given_sales else None

    def scenario_tables(
        self, fits: Fits, folds: Sequence[Fold], backtests: pl.DataFrame | None
    ) -> dict[str, pl.DataFrame]:
        """One target's scenarios and their accuracy. Its `folds` end with that of the origin."""
        made = {
            year: fits[key].forecasts
            for year, fold in self.given_sales.items()
            if (key := (SCENARIOS, fold)) in fits
        }
        *earlier, final = folds
        if final.origin not in made:
            return {}
        tables = {"scenarios": scenarios.scenario_rows(made[final.origin], _rows(final), final.target)}
        past = [
            made[fold.origin]
            .filter(self.given_sales[fold.origin].rows["growth"].is_not_null())
            .join(_rows(fold), KEY, maintain_order="left")
            for fold in earlier
            if fold.origin in made
        ]
        if past and backtests is not None:
            tables["scenario_accuracy"] = scenarios.scenario_accuracy(
                pl.concat(past), final.target, backtests
            )
        return tables


def _rows(fold: Fold) -> pl.DataFrame:
    return fold.select(fold.rows, (*KEY, "last_value", "equity_share", "revenue_share"))
