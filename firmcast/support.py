"""Which variables and methods a panel can support, told from what it holds and without fitting anything."""

import polars as pl

from firmcast.features.inflation import inflation_rates
from firmcast.panel import Panel
from schemas.errors import UserError
from schemas.settings import FeatureSettings
from schemas.statements import AMOUNTS

# What the papers' variables need, beyond net profit and assets.
NEEDS = {
    "fata": ("fixed_assets",),
    "leverage": ("total_liabilities",),
    "turnover": ("revenue",),
    "growth": ("revenue",),
    "cacl": ("current_assets", "current_liabilities"),
    "age": ("founded_year",),
    "traffic": ("monthly_visits",),
}


def missing_inputs(panel: Panel, origin: int) -> list[str]:
    """A sentence on the inputs that no firm has up to the origin, and the variables left out for it."""
    known = pl.col("year") <= origin
    filled = panel.statements.select((pl.col(*AMOUNTS).is_not_null() & known).any()).row(0, named=True)
    filled["founded_year"] = panel.firms["founded_year"].count() > 0
    filled["monthly_visits"] = panel.traffic.filter(known).height > 0
    absent = [name for name, is_filled in filled.items() if not is_filled]
    lost = [variable for variable, needs in NEEDS.items() if set(needs) & set(absent)]
    among = f" ({', '.join(lost)} among them)" if lost else ""
    return [f"The data has no {', '.join(absent)}: their variables are left out{among}."] if absent else []


def missing_inflation(panel: Panel, origin: int, settings: FeatureSettings) -> list[str]:
    rates = inflation_rates(settings)
    years = [str(year) for year in list(panel.filings())[1:] if year <= origin and year not in rates]
    note = f"features.inflation has no rate for {', '.join(years)}: size is not deflated for those years."
    return [note] if rates and years else []


def describe_support(panel: Panel) -> list[str]:
    """What a run could and could not do with this panel."""
    try:
        origin = panel.origin_year()
    except UserError as error:
        return [f"No forecast can be made yet. {error}"]
    filings = panel.filings()
    outcomes = sum(year - 1 in filings for year in filings if year <= origin)
    lines = [f"A run would forecast {origin + 1} from {origin}, for which {filings[origin]:,} firms filed."]
    if outcomes == 0:
        lines.append("With no two consecutive years, only last_year can run.")
    elif outcomes == 1:
        lines.append("With two years, random_effects cannot run, and nothing can be backtested.")
    else:
        lines.append(f"Every method for ROA can run, with up to {outcomes - 2} years of backtest.")
    if not panel.statements["equity"].count():
        lines.append("ROE cannot be forecast without equity.")
    if panel.ratings.is_empty():
        lines.append("With no broker ratings, expert cannot run, and altman_z takes its seat in soft_set.")
    return lines + missing_inputs(panel, origin)
