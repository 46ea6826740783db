"""The report's sections on how far the forecasts and their data can be trusted."""

import polars as pl
from polars import col

from firmcast.profitability import SIGNIFICANCE
from firmcast.report import charts
from firmcast.report.facts import Facts, filled, firm_columns, within
from firmcast.report.page import Grid, Section

LISTED = 10


def verdict(facts: Facts, target: str) -> str:
    """A sentence on the published method against assuming that next year is like the last."""
    scores, name = facts.scores(target), target.upper()
    if not scores:
        return f"{name} has no backtest, so its accuracy is not known."
    miss = f"In past years, {name} forecasts missed by {scores['mae']:.2f} points on average"
    ratio, p = scores["mae_vs_last_year"], scores["wilcoxon_p"]
    if ratio is None or p is None:
        return f"{miss}."
    chance = "which is statistically significant" if p < SIGNIFICANCE else "which could be chance"
    return (
        f"{miss}: {abs(1 - ratio):.1%} {'less' if ratio <= 1 else 'more'} than repeating last year's value, "
        f"{chance} (p {'< 0.001' if p < 0.001 else f'= {p:.3f}'})."
    )


def accuracy(facts: Facts) -> Section:
    section = Section("Accuracy", [" ".join(verdict(facts, target) for target in facts.targets)])
    if facts.accuracy.height:
        years = ", ".join(map(str, sorted(facts.accuracy_by_year["year"].unique())))
        caption = (
            f"Each method forecast {years} from earlier years only. Blue is published; shorter is better."
        )
        height = charts.bars_height(facts.accuracy["method"].n_unique())
        with section.chart(caption, charts.WIDTH, height) as figure:
            charts.draw_errors(figure, facts.accuracy, facts.published)
        pooled = _scores(facts.accuracy.with_columns(year=pl.lit("all")), facts)
        by_year = pl.concat([_scores(facts.accuracy_by_year, facts), pooled]).sort("target", "year")
        section.blocks += [_coverage(facts), Grid(filled(by_year), "The published method, year by year.")]
    if facts.scorecard.height:
        caption = "The track record: forecasts that were published, against the statements filed later."
        section.blocks.append(Grid(filled(facts.scorecard.select(_score_columns())), caption))
    return section


def _scores(rows: pl.DataFrame, facts: Facts) -> pl.DataFrame:
    return rows.join(facts.runs, ["target", "method"], how="semi").select(_score_columns())


def _score_columns() -> list[pl.Expr]:
    return [
        col("target").str.to_uppercase(),
        col("year").cast(pl.String),
        col("n").alias("forecasts"),
        col("mae").alias("mean error, points"),
        col("mae_vs_last_year").alias("over last year's"),
        *((100 * col(f"coverage_{level}")).alias(f"inside {level}% interval, %") for level in (80, 95)),
    ]


def _coverage(facts: Facts) -> str:
    held = [
        f"{scores['coverage_80']:.1%} for {target.upper()}"
        for target in facts.targets
        if (scores := facts.scores(target)).get("coverage_80") is not None
    ]
    if not held:
        return "The published method gives no intervals; blend does."
    return f"An 80% interval should hold 80% of outcomes. In the backtest, it held {' and '.join(held)}."


def failure_verdict(facts: Facts, horizon: int) -> str:
    rows = facts.failure_accuracy.filter(horizon=horizon).drop_nulls("auc")
    scores = {row["method"]: row for row in rows.iter_rows(named=True)}
    if not (own := scores.get(facts.published["failure"])):
        return "The ranking of risk has no backtest, so its accuracy is not known."
    test = (
        "In past years" if own["validation"] == "out_of_time" else "Tested on other firms of the same years"
    )
    yardstick = (
        f", against {scores['last_year']['auc']:.3f} for last ROA alone" if "last_year" in scores else ""
    )
    return (
        f"{test}, the riskiest tenth of firms held {own['top_decile_capture']:.0%} of the "
        f"{own['failures']:,} failures {within(horizon)}. The AUC was {own['auc']:.3f}{yardstick}."
    )


def not_filed(facts: Facts) -> Section:
    late = facts.firms.filter(last_filed=facts.origin - 1)
    text = f"{late.height:,} firms filed for {facts.origin - 1} but not for {facts.origin}"
    section = Section("Not filed", [f"{text}, so they have no forecast. Silence can be a sign of trouble."])
    if late.is_empty():
        section.blocks = [f"Every firm that filed for {facts.origin - 1} has filed for {facts.origin}."]
    else:
        last = late.join(facts.history.filter(year=facts.origin - 1), "firm_id", how="left")
        largest = last.sort("total_assets", "firm_id", descending=True, nulls_last=True).head(LISTED)
        assets = col("total_assets").map_elements("{:,.0f}".format, pl.String).alias("total assets")
        rows = largest.select(*firm_columns(), "industry", assets, col("roa").alias("last ROA, %"))
        section.blocks.append(Grid(filled(rows), "The largest of them.", 1))
    if facts.skipped.height:
        old = col("reason").str.extract(r"^last filed for (\d+)$").cast(pl.Int32) < facts.origin - 1
        reason = pl.when(old).then(pl.lit(f"last filed before {facts.origin - 1}")).otherwise("reason")
        counts = facts.skipped.group_by(reason=reason).agg(
            (col("target") == target).sum().alias(target if target == "failure" else target.upper())
            for target in facts.published
        )
        counts = counts.sort(counts.columns[1], "reason", descending=[True, False])
        section.blocks.append(Grid(counts, "All firms with no forecast, by reason."))
    return section


def data_quality(facts: Facts) -> Section:
    rows, rejected, restated = facts.loads.select("rows", "rejected", "restated").sum().row(0)
    section = Section(
        "Data quality",
        [f"Of {rows:,} rows read, {rejected:,} were set aside. Later files restated {restated:,} values."],
    )
    latest = facts.loads.sort("load_id", descending=True).head(LISTED)
    files = latest.select("file", col("loaded_at").dt.date().alias("loaded"), "rows", "rejected", "restated")
    section.blocks.append(Grid(files, "The files loaded last."))
    if facts.rejects.height:
        reasons = facts.rejects.head(LISTED).rename({"n": "rows"})
        section.blocks.append(Grid(reasons, "Why rows were set aside. The view rejects lists each."))
    section.blocks += facts.notes["note"].unique(maintain_order=True).to_list()
    return section
