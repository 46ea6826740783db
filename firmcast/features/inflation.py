"""Price levels, for deflating a firm's size."""

import math

from schemas.settings import FeatureSettings

# Russia's consumer prices, December on December, in per cent.
RUSSIA = dict(
    enumerate(
        (6.10, 6.58, 6.45, 11.36, 12.91, 5.38, 2.52, 4.27, 3.05, 4.91, 8.39, 11.94, 7.42, 9.52, 5.59),
        start=2011,
    )
)


def inflation_rates(settings: FeatureSettings) -> dict[int, float]:
    return RUSSIA if settings.inflation == "russia" else settings.inflation or {}


def log_price_levels(years: list[int], settings: FeatureSettings) -> dict[int, float]:
    """Each year's log price level. The base precedes the series, so later rates never move earlier sizes."""
    rates = inflation_rates(settings)
    return {
        year: sum((math.log1p(rate / 100) for y, rate in rates.items() if y <= year), 0.0) for year in years
    }
