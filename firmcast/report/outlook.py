"""The report's sections on what is forecast."""

import polars as pl
from polars import col

from firmcast.features.expressions import industry_group
from firmcast.report import charts
from firmcast.report.facts import Facts, filled, firm_columns, within
from firmcast.report.page import Grid, Section
from firmcast.report.trust import LISTED, failure_verdict

RISKIEST, INDUSTRIES, DRIVERS = 15, 25, 6
# Below this many firms, a list need not be kept to the larger ones.
FEW_FIRMS = 100


def headline(facts: Facts) -> Section:
    section = Section("Outlook")
    sentences = []
    for target in facts.targets:
        rows = facts.forecasts.filter(target=target)
        ahead, last, rising = rows.select(
            col("forecast", "last_value").median(), rising=(col("forecast") > col("last_value")).mean()
        ).row(0)
        sentences.append(
            f"The median {target.upper()} of {rows.height:,} firms is forecast at {ahead:z.1f}% for "
            f"{rows['year'][0]}, after {last:z.1f}%; it rises for {rising:.0%} of them."
        )
    rows = facts.forecasts.filter(target=facts.targets[0])
    if rows["loss_probability"].count():
        sentences.append(
            f"About {rows['loss_probability'].sum():,.0f} firms can be expected to make a loss, against "
            f"{(rows['last_value'] < 0).sum():,} in {rows['year'][0] - 1}."
        )
    section.blocks.append(" ".join(sentences))
    caption = (
        "Forecasts spread less than outcomes do, since surprises cannot be forecast. Extremes are not shown."
    )
    with section.chart(caption, charts.WIDTH, 2.4) as figure:
        charts.draw_spread(figure, facts.forecasts, facts.targets)
    return section


def _larger_half(facts: Facts) -> tuple[pl.DataFrame, str]:
    """The first target's forecasts, less those of small firms, whose returns swing wildly on tiny sums."""
    rows = facts.forecasts.filter(target=facts.targets[0])
    if rows.height < FEW_FIRMS:
        return rows, ""
    rows = rows.join(facts.firms.select("firm_id", "total_assets"), "firm_id")
    return rows.filter(
        col("total_assets") >= col("total_assets").median()
    ), ", among the larger half of firms"


def _top(rows: pl.DataFrame, size: pl.Expr, count: int = LISTED) -> pl.DataFrame:
    return rows.filter(size > 0).sort(size, "firm_id", descending=[True, False]).head(count)


def _main_reasons(facts: Facts, rows: pl.DataFrame, target: str, sign: int) -> pl.DataFrame:
    """Add `main reason`: the driver that pushes hardest in the direction of `sign`."""
    push = sign * col("contribution")
    own = facts.drivers.filter(col("driver") != "other", push > 0, target=target)
    reasons = own.join(rows, "firm_id", how="semi").sort(push).unique("firm_id", keep="last")
    named = reasons.select("firm_id", col("driver").alias("main reason"))
    return rows.join(named, "firm_id", how="left", maintain_order="left")


def movers(facts: Facts) -> Section:
    (rows, among), target = _larger_half(facts), facts.targets[0]
    section, year = Section("Movers"), rows["year"][0]
    change = col("forecast") - col("last_value")
    for word, sign in ("falls", -1), ("rises", 1):
        top = _main_reasons(facts, _top(rows, sign * change), target, sign).select(
            *firm_columns(),
            col("last_value").alias(f"{year - 1}, %"),
            col("forecast").alias(f"{year}, %"),
            change.alias("change"),
            col("low_80").alias("80% from"),
            col("high_80").alias("to"),
            "main reason",
        )
        if top.height:
            section.blocks.append(
                Grid(filled(top), f"The largest forecast {word} in {target.upper()}{among}.", 1)
            )
    section.blocks = section.blocks or ["Every forecast equals the firm's last value."]
    return section


def changes(facts: Facts) -> Section:
    section = Section("Since the previous run")
    if facts.targets and (earlier := facts.earlier_forecasts.filter(target=facts.targets[0])).height:
        name, now = facts.targets[0].upper(), facts.forecasts.filter(target=facts.targets[0])
        before = earlier.select("firm_id", before="forecast")
        both, change = now.join(before, "firm_id"), col("forecast") - col("before")
        run_id, year = earlier["run_id"][0], earlier["year"][0]
        moved = both.filter(change.abs() >= 1).height
        section.blocks.append(
            f"Against run {run_id}, which forecast {year}, the {name} forecast moved by a point or more for "
            f"{moved:,} of {both.height:,} firms. {now.height - both.height:,} firms are new, and "
            f"{earlier.height - both.height:,} are no longer forecast."
        )
        larger, among = _larger_half(facts)
        if (top := _top(larger.join(before, "firm_id"), change.abs().round(1))).height:
            rows = top.select(
                *firm_columns(),
                col("before").alias(f"run {run_id}, for {year}"),
                col("forecast").alias(f"now, for {now['year'][0]}"),
                change.alias("change"),
            )
            section.blocks.append(Grid(filled(rows), f"The largest changes in forecast {name}{among}.", 1))
    if (paired := facts.main_risks.join(facts.earlier_risks, ["firm_id", "horizon"], suffix="_was")).height:
        fallen = paired.filter(col("status") != "scored", status_was="scored").height
        section.blocks.append(f"{fallen:,} firms have entered failure since run {paired['run_id_was'][0]}.")
        if (top := _top(paired, (col("probability") - col("probability_was")).round(2))).height:
            rows = top.select(
                *firm_columns(),
                (100 * col("probability_was")).alias("before, %"),
                (100 * col("probability")).alias("now, %"),
            )
            caption = f"The largest rises in the risk of failure {within(top['horizon'][0])}."
            section.blocks.append(Grid(filled(rows), caption, 0))
    section.blocks = section.blocks or ["No earlier run was published, so there is nothing to compare with."]
    return section


def riskiest(facts: Facts) -> Section:
    risks = facts.main_risks
    horizon, scored = risks["horizon"][0], risks.filter(status="scored")
    section = Section(
        "Failure risk",
        [
            f"Failure means two loss years in a row, or bankruptcy. {risks.height - scored.height:,} firms "
            f"are already there, and the other {scored.height:,} are ranked. "
            + failure_verdict(facts, horizon)
        ],
    )
    top = _main_reasons(facts, scored.sort("risk_rank", "firm_id").head(RISKIEST), "failure", 1)
    last = facts.history.filter(year=risks["year"][0] - horizon)
    rows = top.join(last, "firm_id", how="left", maintain_order="left").select(
        *firm_columns(),
        "industry",
        (100 * col("probability")).alias("risk, %"),
        col("roa").alias("last ROA, %"),
        "main reason",
    )
    section.blocks.append(Grid(filled(rows), f"The firms most likely to fail {within(horizon)}.", 1))
    if (tested := facts.failure_accuracy.filter(horizon=horizon).drop_nulls("auc")).height:
        caption = (
            f"How well each method ranked failure {within(horizon)}. Blue is published; longer is better."
        )
        with section.chart(caption, 7, charts.bars_height(tested.height)) as figure:
            charts.draw_auc(figure, tested, facts.published["failure"])
    return section


def industries(facts: Facts) -> Section:
    firms = facts.firms.select("firm_id", industry=industry_group(col("industry")).fill_null("not given"))
    measures = {}
    for target in facts.targets:
        rows = facts.forecasts.filter(target=target)
        for column, year in ("last_value", rows["year"][0] - 1), ("forecast", rows["year"][0]):
            name = f"{target.upper()} {year}, %"
            firms = firms.join(rows.select("firm_id", col(column).alias(name)), "firm_id", how="left")
            measures[name] = col(name).median()
    firms = firms.join(facts.main_risks.select("firm_id", "status", "probability"), "firm_id", how="left")
    measures["in failure, %"] = 100 * (col("status") != "scored").mean()
    measures["mean risk, %"] = 100 * col("probability").mean()
    covered = firms.filter(pl.any_horizontal(pl.exclude("firm_id", "industry").is_not_null()))
    table = covered.group_by("industry").agg(firms=pl.len(), **measures)
    table = table.sort("firms", "industry", descending=[True, False])
    which = (
        f"The {INDUSTRIES} largest of {table.height:,} industries"
        if table.height > INDUSTRIES
        else "By industry"
    )
    return Section("Industries", [Grid(filled(table.head(INDUSTRIES)), f"{which}. Returns are medians.", 1)])


def drivers(facts: Facts) -> Section:
    section = Section("Drivers")
    if facts.drivers.is_empty():
        section.blocks.append("The published methods give no reasons; blend and boosted do.")
        return section
    caption = "Each reason's share of all that moves the forecasts. These are associations, not causes."
    height = facts.drivers["target"].n_unique() * (charts.bars_height(DRIVERS) - 0.5)
    with section.chart(caption, 8, height) as figure:
        charts.draw_drivers(figure, facts.drivers, DRIVERS)
    return section
