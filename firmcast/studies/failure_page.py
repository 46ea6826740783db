"""The failure study's page and its summary for the terminal."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from firmcast.report.page import Grid, Page, Section

# The paper's abbreviations.
IN_THE_PAPER = {
    "expert": "ES",
    "logit": "LR",
    "svm": "SVM",
    "equal_weights": "CFBEW",
    "neural_combiner": "CFBNN",
    "rough_dempster": "CFBRSDS",
    "soft_set": "CFBSS",
}
SHOWN_RATIOS = 12


@dataclass(frozen=True)
class Findings:
    # firm_id, year (t) and outcome.
    firms: pl.DataFrame
    # The rows of study_accuracy, study_splits and study_ratios.
    accuracy: pl.DataFrame
    splits: pl.DataFrame
    ratios: pl.DataFrame
    is_rated: bool
    # In how many splits soft_set made the same calls as equal_weights; None unless both ran.
    as_majority: int | None
    reasons: dict[str, str]

    def overall(self, measure: str, by: str = "method") -> dict[str, float]:
        """A column of `accuracy`, averaged for each value of `by`."""
        return dict(self.accuracy.group_by(by, maintain_order=True).agg(col(measure).mean()).iter_rows())


def summary_lines(findings: Findings) -> list[str]:
    """The sample, the paper's four claims against what was found here, and what was left out."""
    each, years = findings.firms.height // 2, findings.firms["year"].sort()
    means, spreads = findings.overall("mean_accuracy"), findings.overall("accuracy_cv")
    by_accuracy = sorted(means, key=lambda name: -means[name])
    by_share = findings.overall("mean_accuracy", "training_share")
    by_horizon = findings.overall("mean_accuracy", "horizon")
    lines = [
        f"{each} failed and {each} healthy firms, with t from {years[0]} to {years[-1]}.",
        f"Mean accuracy: {', '.join(f'{name} {means[name]:.1%}' for name in by_accuracy)}.",
    ]
    if "soft_set" in means:
        better = sum(mean > means["soft_set"] for mean in means.values())
        steadier = sum(spread < spreads["soft_set"] for spread in spreads.values())
        lines.append(
            f"Of {len(means) - 1} other methods, {better} beat soft_set on accuracy and {steadier} on "
            "stability; in the paper, 0 and 1 do."
        )
    lines.append(
        f"All methods average {' and '.join(f'{mean:.1%} from t-{h}' for h, mean in by_horizon.items())}; "
        f"{', '.join(f'{mean:.1%} when {share}% train' for share, mean in by_share.items())}."
    )
    if findings.as_majority is not None:
        splits = findings.splits.filter(method="soft_set").height
        lines.append(
            f"soft_set's calls were the plain majority's in {findings.as_majority} of {splits} splits."
        )
    if not findings.is_rated and "altman_z" in means:
        lines.append("These firms have no broker ratings, so altman_z takes the seat of expert.")
    if "expert" in means and (
        silent := findings.splits.filter(method="expert")["abstained"].to_numpy().mean()
    ):
        # An abstention counts half, so this undoes it.
        spoken = f", and was right on {(means['expert'] - silent / 2) / (1 - silent):.1%} of the rest"
        lines.append(
            f"expert abstained on {silent:.0%} of firms (counted half right){spoken * int(silent < 1)}."
        )
    return lines + [f"{name} is left out: {why}." for name, why in findings.reasons.items()]


def failure_page(findings: Findings, label: str | None) -> Page:
    design = (
        "A firm is in failure in year t if it made a net loss in t-1 and t, or was bankrupt by t. Each "
        "method calls it from the data of t-2 or t-3. Half of the firms failed, so a guess scores 50%. Firms "
        "are split at random, whatever their year: this compares the methods as the paper does, and "
        "failure_accuracy holds the backtest that says how they would have done in practice."
    )
    sections = [Section("Findings", [*summary_lines(findings), design])]
    sections.append(
        _indices(findings, "Accuracy", {"mean_accuracy": "mean, %", "median_accuracy": "median, %"}, figure=5)
    )
    stability = {"accuracy_variance": "variance, points²", "accuracy_cv": "coefficient of variation, %"}
    sections.append(_indices(findings, "Stability", stability, figure=7))
    if findings.ratios.height:
        sections.append(_ratios(findings))
    if findings.splits["weight"].count():
        sections.append(_weights(findings))
    sections.append(_splits(findings))
    return Page(
        "Business failure study", "The soft-set method and its benchmarks, on your firms", label, sections
    )


def _by_cell(rows: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
    """A row for each method, and a column for each horizon and training share."""
    cell = pl.format("t-{}, {}%", "horizon", "training_share")
    return rows.select("method", cell=cell, value=value).pivot(
        "cell", index="method", values="value", aggregate_function="mean"
    )


def _indices(findings: Findings, title: str, measures: dict[str, str], figure: int) -> Section:
    """The paper's pair of figures from number `figure` on, one for each horizon, and their numbers."""
    section = Section(title)
    shown = findings.accuracy.with_columns(
        col("mean_accuracy", "median_accuracy", "accuracy_cv") * 100, col("accuracy_variance") * 100**2
    )
    for number, ((horizon,), rows) in enumerate(shown.group_by("horizon", maintain_order=True), figure):
        caption = f"{title} over the splits, from the data of t-{horizon} (the paper's Figure {number})."
        with section.chart(caption, width=9, height=3.1) as drawn:
            panels = drawn.subplots(1, len(measures), sharey=True)
            for axes, (measure, name) in zip(panels, measures.items(), strict=True):
                for ((share,), part), marker in zip(
                    rows.group_by("training_share", maintain_order=True), "os^", strict=True
                ):
                    axes.plot(
                        part[measure], np.arange(part.height), marker, label=f"{share}% train", alpha=0.85
                    )
                axes.set_yticks(np.arange(part.height), part["method"])
                axes.set_ylim(part.height - 0.5, -0.5)
                axes.set_xlabel(name)
                axes.grid(axis="y", color="#e6e9ee")
            drawn.legend(*panels[0].get_legend_handles_labels(), loc="outside upper center", ncols=3)
    for measure, name in measures.items():
        caption = f"{title}: {name}. Each column is a horizon and a training share."
        section.blocks.append(Grid(_by_cell(shown, col(measure)), caption, digits=1))
    return section


def _ratios(findings: Findings) -> Section:
    splits = findings.splits.n_unique(["training_share", "split"])
    counts = (
        findings.ratios.select("ratio", "splits", group="ratio_group", cell=pl.format("from t-{}", "horizon"))
        .pivot("cell", index=["ratio", "group"], values="splits", aggregate_function="sum")
        .fill_null(0)
        .sort(-pl.sum_horizontal(pl.exclude("ratio", "group")), "ratio")
    )
    caption = (
        f"In how many of {splits} training sets stepwise logit chose each ratio (the paper's Table 4). "
        f"These are the most frequent; study_ratios has all {counts.height}."
    )
    return Section("Ratios selected", [Grid(counts.head(SHOWN_RATIOS), caption)])


def _weights(findings: Findings) -> Section:
    weights = _by_cell(findings.splits.drop_nulls("weight"), col("weight"))
    why = (
        "Where three vote and none has half the weight, any two outweigh the third, so the weighted vote "
        "is the plain majority. The weights then matter only where a voter abstains."
    )
    return Section("Weights", [Grid(weights, "Each voter's mean weight in soft_set.", digits=3), why])


def _splits(findings: Findings) -> Section:
    names = [
        f"{name} is {short}" for name, short in IN_THE_PAPER.items() if name in findings.splits["method"]
    ]
    section = Section("Every split", [f"In the paper's tables, {', '.join(names)}."] if names else [])
    cells = findings.splits.group_by("horizon", "training_share", maintain_order=True)
    for number, ((horizon, share), rows) in enumerate(cells, 6):
        table = rows.with_columns(col("accuracy") * 100).pivot("method", index="split", values="accuracy")
        caption = (
            f"Accuracy, %, on {rows['n'][0]} test firms, from t-{horizon}, with {share}% for training "
            f"(the paper's Table {number})."
        )
        section.blocks.append(Grid(table, caption, digits=1))
    return section
