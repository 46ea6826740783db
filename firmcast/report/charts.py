"""The report's charts. The Prefect artifacts show some of them too."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from polars import col

from firmcast.report.page import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

BLUE, ORANGE, MUTED = COLOURS[0], COLOURS[1], "#b8c1cc"
WIDTH = 10


def bars_height(bars: int) -> float:
    return 0.9 + 0.24 * bars


def _panels(figure: Figure, targets: list[str]) -> list[tuple[str, Axes]]:
    return list(zip(targets, figure.subplots(1, len(targets), squeeze=False)[0], strict=True))


def _bars(axes: Axes, rows: pl.DataFrame, colours: list[str] | str, form: str) -> None:
    """`rows` has labels and then values, the top bar first."""
    labels, values = rows.get_columns()
    bars = axes.barh(range(rows.height), values.to_list(), color=colours, height=0.7)
    axes.set_yticks(range(rows.height), labels.to_list())
    axes.bar_label(bars, fmt=form, padding=3)
    axes.invert_yaxis()
    axes.margins(x=0.12, y=0.02)
    axes.tick_params(left=False)


def draw_errors(figure: Figure, accuracy: pl.DataFrame, published: dict[str, str]) -> None:
    targets = sorted(accuracy["target"].unique())
    for target, axes in _panels(figure, targets):
        rows = accuracy.filter(target=target).sort("mae", "method").select("method", "mae")
        colours = {"last_year": ORANGE, published[target]: BLUE}
        _bars(axes, rows, [colours.get(method, MUTED) for method in rows["method"]], "%.2f")
        axes.set(title=target.upper(), xlabel="mean absolute error, points")


def draw_auc(figure: Figure, accuracy: pl.DataFrame, published: str) -> None:
    rows = accuracy.drop_nulls("auc").sort("auc", "method", descending=[True, False]).select("method", "auc")
    colours = {"last_year": ORANGE, published: BLUE}
    axes = figure.subplots()
    _bars(axes, rows, [colours.get(method, MUTED) for method in rows["method"]], "%.3f")
    axes.set(xlim=(min(0.5, *rows["auc"]), 1), xlabel="AUC: 0.5 is a guess, 1 is perfect")


def draw_spread(figure: Figure, forecasts: pl.DataFrame, targets: list[str]) -> None:
    for target, axes in _panels(figure, targets):
        rows = forecasts.filter(target=target)
        last, ahead, year = rows["last_value"].to_numpy(), rows["forecast"].to_numpy(), rows["year"][0]
        low, high = np.quantile(np.concatenate([last, ahead]), [0.02, 0.98])
        edges = np.linspace(low - 0.5, high + 0.5, 26).tolist()
        axes.hist(ahead, edges, histtype="stepfilled", color=BLUE, alpha=0.8, label=f"{year}, forecast")
        axes.hist(last, edges, histtype="step", color=ORANGE, linewidth=1.4, label=f"{year - 1}, filed")
        axes.set(xlabel=f"{target.upper()}, per cent", ylabel="firms")
        axes.legend()


def draw_drivers(figure: Figure, drivers: pl.DataFrame, shown: int) -> None:
    targets = sorted(drivers["target"].unique(), key=lambda target: (target == "failure", target))
    for target, axes in zip(targets, figure.subplots(len(targets), squeeze=False)[:, 0], strict=True):
        rows = drivers.filter(target=target)
        # A few tiny firms have returns of thousands of per cent, which would drown the rest.
        size = col("contribution").abs()
        rows = rows.with_columns(size=size.clip(upper_bound=size.quantile(0.99)))
        weights = rows.group_by("driver").agg(weight=col("size").sum())
        weights = weights.with_columns(weight=(100 * col("weight") / col("weight").sum()).fill_nan(0))
        top = weights.filter(col("driver") != "other").sort("weight", "driver", descending=True).head(shown)
        _bars(axes, top, BLUE, "%.0f%%")
        axes.set(title="Failure" if target == "failure" else target.upper(), xticks=[])
        axes.spines["bottom"].set_visible(False)
