"""A synthetic panel, shaped like Tables 1 and 3 of the retail paper.

Firms enter, leave, skip years and go bankrupt; shocks have heavy tails. Brokers see a part of the next
two years' shocks, so their calls hold information that the statements do not.
"""

import numpy as np
import polars as pl
from numpy.random import Generator

from firmcast.panel import Panel
from schemas.statements import FIRMS, RATINGS, STATEMENTS, TRAFFIC

INDUSTRIES = ("10.71", "21.20", "26.30", "41.20", "45.11", "47.11", "47.54", "62.01", "63.11", "72.19")
BROKERS = tuple(f"Synthetic Broker {letter}" for letter in "ABCDE")
# Years simulated before the first and after the last: to settle the process, and for brokers to look into.
BEFORE, AFTER = 3, 2


def synthetic_panel(firms: int = 551, years: int = 8, seed: int = 0, last_year: int = 2025) -> Panel:
    """About `firms` x `years` x 0.85 statements, with traffic for most firms and ratings for half."""
    rng = np.random.default_rng(seed)
    calendar = np.arange(last_year - years + 1, last_year + 1)
    ids = pl.Series("firm_id", [f"00{number:08d}" for number in range(1, firms + 1)])
    industry = rng.integers(len(INDUSTRIES), size=firms)
    founded = calendar[0] - np.clip(rng.normal(14, 6.7, firms), 1, None).astype(int)
    paths = _paths(rng, industry, founded, BEFORE + years + AFTER)
    shown = slice(BEFORE, BEFORE + years)
    roa = paths["roa"][:, shown]

    entry = np.where(rng.random(firms) < 0.2, rng.integers(years, size=firms), 0)
    exit_ = np.where(rng.random(firms) < 0.1, rng.integers(years, size=firms), years - 1).clip(entry)
    collapses = (roa < -25) & (rng.random(roa.shape) < 0.25) & (np.arange(years) >= entry[:, None])
    bankrupt_at = np.where(collapses.any(axis=1), collapses.argmax(axis=1) + 1, years + 1)
    position = np.arange(years)
    filed = (position >= entry[:, None]) & (position <= exit_[:, None]) & (position < bankrupt_at[:, None])
    filed &= (rng.random(filed.shape) > 0.015) | (position == entry[:, None])

    def long(columns: dict[str, np.ndarray], kept: np.ndarray) -> pl.DataFrame:
        firm, year = np.nonzero(kept)
        values = {name: column[kept] for name, column in columns.items()}
        return pl.DataFrame({"firm_id": ids.gather(firm), "year": calendar[year], **values})

    amounts = {name: np.round(path[:, shown], -3) for name, path in _amounts(rng, paths).items()}
    amounts["total_liabilities"] = amounts["total_assets"] - amounts["equity"]
    visits = {
        "monthly_visits": np.round(np.exp(paths["traffic"][:, shown])),
        "months": np.full(roa.shape, 12),
    }
    outlook = (paths["roa"][:, BEFORE + 1 : -1] + paths["roa"][:, BEFORE + 2 :]) / 2
    covered = filed & (rng.random((firms, 1)) < 0.5)
    details = pl.DataFrame(
        {
            "firm_id": ids,
            "name": [f"Synthetic firm {number}" for number in range(1, firms + 1)],
            "industry": pl.Series(INDUSTRIES).gather(industry),
            "founded_year": founded,
            "bankrupt_year": pl.Series(calendar[0] + bankrupt_at).set(pl.Series(bankrupt_at >= years), None),
        }
    )
    return Panel(
        FIRMS.conform(details),
        STATEMENTS.conform(long(amounts, filed)),
        TRAFFIC.conform(long(visits, filed & (rng.random((firms, 1)) < 0.9))),
        _ratings(rng, long({"outlook": outlook}, covered)),
    )


def _paths(rng: Generator, industry: np.ndarray, founded: np.ndarray, years: int) -> dict[str, np.ndarray]:
    """Each firm's ratios by year. ROA follows the paper's Model 3, on variables scaled by its Table 1."""
    shape = (len(industry), years)

    def persistent(keep: float) -> np.ndarray:
        path = rng.normal(size=shape)
        for year in range(1, years):
            path[:, year] = keep * path[:, year - 1] + np.sqrt(1 - keep**2) * path[:, year]
        return path

    leverage = np.clip(56 + 27 * persistent(0.95), 3, 130)
    turnover = np.exp(4.93 + 0.6 * persistent(0.96))
    fata = np.clip(np.exp(2.6 + 0.85 * persistent(0.97)), 0, 85)
    traffic = np.clip(8.26 + 3.2 * persistent(0.98), 0, 17)
    growth = np.expm1(np.clip(0.075 + 0.17 * rng.standard_t(4, shape) + 0.1 * persistent(0.7), -1.5, 1.3))
    climate = rng.normal(0, 2.5, (len(INDUSTRIES), 1)) + rng.normal(0, 2, (len(INDUSTRIES), years))
    age = (founded.mean() - founded)[:, None] / 6.73
    z_growth, z_traffic = (growth - 0.12) / 0.37, (traffic - 8.26) / 3.37
    pull = (
        -0.26 * (fata - 18.9) / 18.66
        - 2.62 * (leverage - 56) / 27.58
        + 1.34 * (turnover - 166.6) / 112.3
        - 0.58 * age
        + 1.47 * climate[industry] / 3.48
        + 2.43 * z_growth
        + 0.37 * z_traffic
        + 0.63 * z_growth * z_traffic
    )
    shocks = np.exp(rng.normal(1.5, 0.45, (shape[0], 1))) * rng.standard_t(3.5, shape)
    roa = np.full(shape, 8.2)
    for year in range(1, years):
        roa[:, year] = 8.26 + 5.53 * (roa[:, year - 1] - 8.11) / 11.64 + pull[:, year] + shocks[:, year]
    return {
        "roa": roa,
        "leverage": leverage,
        "turnover": turnover,
        "fata": fata,
        "traffic": traffic,
        "growth": growth,
    }


def _amounts(rng: Generator, paths: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Statements that give the paths' ratios."""
    firms, years = paths["roa"].shape

    def share(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (firms, 1)) * rng.uniform(0.9, 1.1, (firms, years))

    revenue = np.exp(rng.normal(20, 1.2, (firms, 1))) * np.cumprod(1 + paths["growth"], axis=1)
    assets = revenue / (paths["turnover"] / 100)
    profit, liabilities, fixed = (assets * paths[name] / 100 for name in ("roa", "leverage", "fata"))
    current, short = (assets - fixed) * share(0.6, 0.9), liabilities * share(0.35, 0.9)
    short_debt, long_debt = short * share(0, 0.4), (liabilities - short) * share(0.3, 0.9)
    interest = (short_debt + long_debt) * share(0.05, 0.11)
    pretax = np.where(profit > 0, profit / 0.8, profit)
    operating = pretax + interest + assets * rng.normal(0, 0.015, assets.shape)
    return {
        "revenue": revenue,
        "net_profit": profit,
        "total_assets": assets,
        "equity": assets - liabilities,
        "fixed_assets": fixed,
        "current_assets": current,
        "current_liabilities": short,
        "cost_of_sales": np.maximum(revenue - operating, 0) * share(0.65, 0.9),
        "operating_profit": operating,
        "pretax_profit": pretax,
        "interest_expense": interest,
        "inventory": current * share(0.1, 0.35),
        "receivables": current * share(0.15, 0.35),
        "payables": (short - short_debt) * share(0.7, 0.9),
        "cash": current * share(0.02, 0.2),
        "retained_earnings": (assets - liabilities) * share(0.5, 0.9),
        "short_term_debt": short_debt,
        "long_term_debt": long_debt,
        "operating_cash_flow": profit + 0.1 * fixed + assets * rng.normal(0, 0.05, assets.shape),
    }


def _ratings(rng: Generator, covered: pl.DataFrame) -> pl.DataFrame:
    """Each broker's call in most covered years: the ROA of the next two years, seen through noise."""
    calls = []
    for month, broker in enumerate(BROKERS, start=7):
        seen = pl.col("outlook") + pl.Series(rng.normal(0, 3, covered.height))
        rating = pl.when(seen < 1).then(pl.lit("sell")).when(seen < 10).then(pl.lit("keep"))
        day = pl.date("year", month, 15)
        made = covered.select(
            "firm_id", date=day, broker=pl.lit(broker), rating=rating.otherwise(pl.lit("buy"))
        )
        calls.append(made.filter(pl.Series(rng.random(covered.height) < 0.8)))
    return RATINGS.conform(pl.concat(calls).sort("firm_id", "date"))
