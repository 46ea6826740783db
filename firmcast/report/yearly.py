"""The report for a manager: one page that works offline."""

from typing import NamedTuple

from polars import col

from firmcast.report import lookup, outlook, trust
from firmcast.report.facts import Facts, within
from firmcast.report.page import Page


class Tile(NamedTuple):
    title: str
    value: str
    detail: str


def report_html(facts: Facts) -> str:
    has_returns, has_risks = bool(facts.targets), facts.risks.height > 0
    sections = [
        (outlook.headline, has_returns),
        (trust.accuracy, has_returns),
        (outlook.riskiest, has_risks),
        (outlook.movers, has_returns),
        (outlook.changes, True),
        (outlook.industries, True),
        (outlook.drivers, True),
        (trust.not_filed, True),
        (trust.data_quality, True),
    ]
    page = Page(
        f"{'Draft forecasts' if facts.is_draft else 'Forecasts'} for {facts.origin + 1}",
        _subtitle(facts),
        " ".join(facts.runs["label"].drop_nulls().unique(maintain_order=True)) or None,
        [make(facts) for make, is_shown in sections if is_shown],
    )
    return page.html(
        "report.html",
        warnings=_warnings(facts),
        tiles=_tiles(facts),
        index=lookup.packed_index(facts),
        parts=lookup.packed_parts(facts),
        firms_per_part=lookup.FIRMS_PER_PART,
    )


def _subtitle(facts: Facts) -> str:
    runs = facts.runs.group_by("run_id", "started_at", "origin_year", maintain_order=True).agg("target")
    sentences = []
    for run_id, started_at, origin, targets in runs.iter_rows():
        what = ", ".join(f"{t if t == 'failure' else t.upper()} by {facts.published[t]}" for t in targets)
        sentences.append(f"Run {run_id} of {started_at:%-d %B %Y}, from statements through {origin}: {what}.")
    return " ".join(sentences)


def _warnings(facts: Facts) -> list[str]:
    warnings = []
    if facts.is_draft:
        warnings.append("This run is a draft. It has not replaced the published forecasts.")
    if facts.runs["has_newer_data"].any():
        warnings.append("The data has changed since these forecasts were made. A new run would use it.")
    return warnings


def _tiles(facts: Facts) -> list[Tile]:
    tiles = []
    for target in facts.targets:
        rows = facts.forecasts.filter(target=target)
        ahead, last = rows.select(col("forecast", "last_value").median()).row(0)
        year = rows["year"][0]
        tiles.append(
            Tile(f"Median {target.upper()}, {year}", f"{ahead:z.1f}%", f"{last:z.1f}% in {year - 1}")
        )
    if facts.targets and (scores := facts.scores(facts.targets[0])):
        name = facts.targets[0].upper()
        if (ratio := scores["mae_vs_last_year"]) is not None:
            tiles.append(Tile(f"Past {name} error", f"{ratio - 1:+z.0%}", "vs repeating last year"))
        if (held := scores["coverage_80"]) is not None:
            tiles.append(Tile("80% interval held", f"{held:.0%}", f"of past {name} outcomes"))
    if (scored := facts.main_risks.drop_nulls("probability")).height:
        detail = f"of {scored.height:,}, {within(scored['horizon'][0])}"
        tiles.append(Tile("Expected to fail", f"{scored['probability'].sum():,.0f}", detail))
    return tiles
