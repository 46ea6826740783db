"""The sections that only the retail study has."""

import polars as pl

from firmcast.report.page import Grid, Section
from firmcast.studies import charts
from firmcast.studies.grid import Scores
from firmcast.studies.regressions import by_subject
from firmcast.studies.sections import STARS_KEY, accuracy_table, starred

BASIS = (
    "This is explanation, not forecast: as in the paper, the ratios, growth and traffic are the year's own."
)
LEAK = (
    "The paper's Mean_ind is the industry's mean ROA in the year being explained, so it is an average of the "
    "answers. This study uses the previous year's. The smaller the industries, the more the published form "
    "flatters."
)


def descriptives(statistics: pl.DataFrame) -> Section:
    means, deviations, r, p = (
        by_subject(statistics, name) for name in ("mean", "deviation", "correlation", "correlation_p")
    )
    table = pl.DataFrame(
        {
            "variable": list(means),
            "mean": list(means.values()),
            "deviation": list(deviations.values()),
            **{
                other: [starred(r[k], p[k]) if (k := f"{name}, {other}") in r else "" for name in means]
                for other in list(means)[:-1]
            },
        }
    )
    caption = f"The training years, winsorised at 1% (Table 1). {STARS_KEY}"
    return Section("Descriptives and correlations", [Grid(table, caption)])


def growth_and_traffic(coefficients: pl.DataFrame) -> Section:
    section = Section("Growth and traffic")
    estimates = dict(coefficients.filter(model=3).select("variable", "estimate").iter_rows())
    if estimates.keys() >= {"growth", "traffic", "growth_x_traffic"}:
        with section.chart(
            "Model 3's ROA with the other variables at their means (Figure 4).", 6.5, 4.8
        ) as figure:
            charts.surface(figure, estimates)
    else:
        section.blocks.append(
            "The surface of Figure 4 needs both growth and traffic in model 3's regression."
        )
    return section


def accuracy(scores: Scores, accuracy: pl.DataFrame, statistics: pl.DataFrame, explained: str) -> Section:
    section = Section("Accuracy", [accuracy_table(accuracy, "On the test year (Table 4).")])
    ran = accuracy["method"].unique(maintain_order=True).to_list()
    methods = [name for name in ran if name.startswith("portfolio")] or ran[:2]
    models = accuracy["model"].unique().sort().gather([0, -1]).unique().sort().to_list()
    with section.chart("Actual against forecast, for each test firm (Figure 5).", 9.5, 3) as figure:
        charts.against_actual(figure, scores.tested(), models, methods)
    with section.chart(f"Importance of model 3's variables to {explained} (Figure 6).", 7) as figure:
        charts.bars(figure, by_subject(statistics, "importance"), "rise in test MAE when it is shuffled")
    return section


def portfolios(statistics: pl.DataFrame) -> list[Section]:
    shares = statistics.filter(pl.col("statistic").str.starts_with("portfolio")).sort(
        "statistic", maintain_order=True
    )
    groups = {
        f"{name.removesuffix('_share')}, model {model}": by_subject(rows, name)
        for (name, model), rows in shares.partition_by("statistic", "model", as_dict=True).items()
    }
    if not groups:
        return []
    section = Section("Portfolios")
    with section.chart("The method that each portfolio chose (Figure 8).") as figure:
        charts.shares(figure, groups)
    return [section]
