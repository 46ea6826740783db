"""The figures of the profitability studies."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from firmcast.features.linear import INTERCEPT
from firmcast.report.page import COLOURS

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def error_boxes(figure: Figure, scored: pl.DataFrame) -> None:
    models = scored.partition_by("model", as_dict=True)
    panels = figure.subplots(1, len(models), sharey=True, squeeze=False)[0]
    for axes, ((model,), rows) in zip(panels, models.items(), strict=True):
        methods = rows.partition_by("method", as_dict=True)
        axes.boxplot(
            [each["abs_error"].to_numpy() for each in methods.values()],
            showfliers=False,
            showmeans=True,
            medianprops={"color": COLOURS[0], "linewidth": 2},
            meanprops={"marker": "o", "markerfacecolor": COLOURS[1], "markeredgecolor": "none"},
        )
        axes.set_xticks(range(1, len(methods) + 1), [name for (name,) in methods], rotation=40, ha="right")
        axes.set_title(f"Model {model}")
    panels[0].set_ylabel("absolute error, points")


def bars(figure: Figure, values: Mapping[str, float], label: str) -> None:
    """The largest at the top."""
    axes, names = figure.subplots(), sorted(values, key=values.__getitem__)
    axes.bar_label(axes.barh(names, [values[name] for name in names]), fmt="{:z.3f}", padding=3)
    axes.set_xlabel(label)


def surface(figure: Figure, estimates: Mapping[str, float]) -> None:
    growth, traffic = np.meshgrid(np.linspace(-2, 2, 17), np.linspace(-2, 2, 17))
    terms = {"growth": growth, "traffic": traffic, "growth_x_traffic": growth * traffic}
    roa = estimates[INTERCEPT] + np.sum([estimates[name] * term for name, term in terms.items()], axis=0)
    axes: Any = figure.add_subplot(projection="3d")
    axes.plot_surface(growth, traffic, roa, cmap="viridis")
    axes.set(xlabel="growth, standard deviations", ylabel="traffic, standard deviations", zlabel="ROA, %")
    axes.set(xticks=range(-2, 3), yticks=range(-2, 3))
    axes.set_box_aspect(None, zoom=0.88)


def against_actual(
    figure: Figure, scored: pl.DataFrame, models: Sequence[int], methods: Sequence[str]
) -> None:
    panels = figure.subplots(1, len(models) * len(methods), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (model, method) in zip(panels, product(models, methods), strict=True):
        rows = scored.filter(model=model, method=method)
        axes.scatter(rows["scored_actual"], rows["forecast"], s=6, alpha=0.35, linewidths=0, rasterized=True)
        axes.axline((0, 0), slope=1, color=COLOURS[1], linewidth=1)
        axes.set(title=f"Model {model}, {method}", xlabel="actual ROA, %")
    panels[0].set_ylabel("forecast ROA, %")


def shares(figure: Figure, groups: Mapping[str, Mapping[str, float]]) -> None:
    """A bar for each group, split into its parts' shares."""
    axes, left = figure.subplots(), np.zeros(len(groups))
    for part in next(iter(groups.values())):
        widths = 100 * np.array([group[part] for group in groups.values()])
        drawn = axes.barh(list(groups), widths, left=left, label=part)
        axes.bar_label(
            drawn, [f"{width:.0f}" * int(width >= 3) for width in widths], label_type="center", color="w"
        )
        left += widths
    axes.invert_yaxis()
    axes.set(xlabel="per cent of the test firms", xlim=(0, 100))
    figure.legend(loc="outside upper center", ncols=3)
