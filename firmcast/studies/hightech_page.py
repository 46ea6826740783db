"""The sections that only the high-tech study has."""

import polars as pl
from polars import col

from firmcast.report.page import Grid, Section
from firmcast.studies import charts
from firmcast.studies.regressions import by_subject
from firmcast.studies.sections import MEASURES, accuracy_table

BASIS = "As in the paper, each forecast is given its own year's sales growth; all else is from earlier years."
LEAK = (
    "The paper decomposes each firm's whole series and then lags the parts. STL smooths in both directions, "
    "so last year's trend already holds the year being forecast: even pure noise then seems predictable. "
    "This study decomposes only the years that were known. Compare the paper's R² with the published form."
)
OVERFIT = (
    "As in the paper, lstm trains for 200 epochs. Where its training error is far below its test error, it "
    "has overfitted; the yearly run stops it early."
)
TOO_SHORT = "The series are too short: STL needs four consecutive years before an outcome to train on."
NO_GROWTH = "The training years have no sales growth."
TABLES = {("roa", "test"): 3, ("roa", "train"): 4, ("roe", "test"): 5, ("roe", "train"): 6}
TARGET = col("target").str.to_uppercase()


def accuracy(accuracy: pl.DataFrame) -> Section:
    section = Section("Accuracy", [OVERFIT] if "lstm" in accuracy["method"] else [])
    for (target, sample), number in TABLES.items():
        if (cells := accuracy.filter(target=target, sample=sample)).height:
            years = "test year" if sample == "test" else "training years"
            section.blocks.append(accuracy_table(cells, f"{target.upper()} on the {years} (Table {number})."))
    return section


def variables(statistics: pl.DataFrame) -> list[Section]:
    information, clusters = Section("Information gain"), Section("Growth clusters")
    for (target,), figures in statistics.partition_by("target", as_dict=True).items():
        caption = f"What each variable tells of {target.upper()} in the training years (Figures 2 and 3)."
        with information.chart(caption, 7) as figure:
            charts.bars(figure, by_subject(figures, "information_gain"), "bits")
        if scores := by_subject(figures, "silhouette"):
            chosen = max(scores, key=scores.__getitem__)
            table = pl.DataFrame({f"k = {k}": score for k, score in scores.items()})
            caption = f"{target.upper()}: the silhouette by number of clusters. {chosen} clusters are used."
            clusters.blocks.append(Grid(table, caption, 3))
    clusters.blocks = clusters.blocks or [NO_GROWTH]
    return [information, clusters]


def checks(statistics: pl.DataFrame, robustness: pl.DataFrame, method: str) -> list[Section]:
    sensitivity = Section("STL sensitivity", [TOO_SHORT])
    if (varied := statistics.filter(col("statistic").str.starts_with("stl_"))).height:
        measure = col("statistic").str.strip_prefix("stl_").replace(MEASURES)
        table = varied.select(TARGET, measure, "value", STL="subject").sort("target", maintain_order=True)
        table = table.pivot("statistic", index=["target", "STL"], values="value")
        sensitivity.blocks = [Grid(table, f"{method} with model 2, on the test year.", 3)]
    further = Section("Robustness", ["No earlier year has enough outcomes before it to train on."])
    if robustness.height:
        table = robustness.select(
            TARGET, "year", "model", *(col(m).alias(name) for m, name in MEASURES.items())
        )
        further.blocks = [Grid(table, f"{method} on earlier years, each from its past (Tables 9 and 10).")]
    return [sensitivity, further]


def costs(accuracy: pl.DataFrame) -> Section:
    table = accuracy.filter(sample="test").select(
        TARGET, "model", "method", seconds="fit_seconds", MB="memory_mb"
    )
    caption = (
        "Each fit's time on one core, and how far its process grew (Tables 7 and 8). A worker's first fit "
        "of a method includes loading the library; later fits reuse memory."
    )
    return Section("Time and memory", [Grid(table, caption, 1)])
