"""The failure job of a run: backtest every method at each horizon, then score the origin year's firms."""

from collections import defaultdict

import polars as pl

from firmcast.evaluation.skipped import skipped_firms
from firmcast.failure.boosted import EXPLAINED_HORIZON
from firmcast.failure.examples import MIN_FIRMS, TARGET, Examples, Split, firm_counts, labelled
from firmcast.failure.ratings import unknown_brokers
from firmcast.failure.registry import DEFAULT, METHODS, seated
from firmcast.failure.scores import Scores, score_splits
from firmcast.failure.tables import backtest_tables, risk_table, unscored_firms
from firmcast.jobs import Output, Runner
from firmcast.panel import Panel
from schemas.failure import HORIZONS
from schemas.settings import Settings


def forecast_failure(
    panel: Panel,
    features: pl.DataFrame,
    origin: int,
    methods: tuple[str, ...],
    settings: Settings,
    run: Runner,
) -> Output:
    """Run `methods`, and publish the first. Where the data cannot support it, give only a note."""
    published = methods[0]
    either = seated(methods, is_rated=False) | seated(methods, is_rated=True)
    variables = {name for method in either.values() for name in method.variables}
    examples = Examples.build(panel, features, variables, settings.models)
    is_rated = examples.is_rated(origin)
    counts = {h: firm_counts(labelled(examples.labels, h, origin)) for h in HORIZONS}
    final = examples.in_time(origin, tuple(h for h in HORIZONS if min(counts[h]) >= MIN_FIRMS), None)
    notes = unknown_brokers(panel, settings.models.brokers)
    if why := _obstacle(final, counts, published, is_rated):
        return Output(notes=[*notes, f"Failure is not forecast, because {why}."])

    names = tuple(name for name in methods if is_rated or name != "expert")
    backtests = _plan(examples, final, settings.backtest_years)
    scores = score_splits(examples, [*backtests, final], names, settings.models, run)
    if published in scores.reasons:
        why = f"{published} cannot run: {scores.reasons[published]}"
        return Output(notes=[*notes, f"Failure is not forecast, because {why}."])
    chosen = seated(names, is_rated)
    # A member that is brought along for some splits only has no backtest to compare.
    wanted = [(split, h) for split in (*backtests, final) for h in split.horizons]
    complete = [name for name in chosen if all((name, *each) in scores.made for each in wanted)]

    tables = backtest_tables(scores, examples, backtests, complete, origin, settings.backtest_years)
    validation = {h: split.validation for split in backtests for h in split.horizons if split.validation}
    unscored = unscored_firms(panel, features, origin, settings.as_of)
    risk = risk_table(scores, final, published, unscored, validation)
    tables["failure_risk"] = risk.join(panel.firms, "firm_id", how="left", maintain_order="left")
    skipped = skipped_firms(panel, features, risk["firm_id"], TARGET, origin, settings.sample)
    tables["skipped"] = skipped.with_columns(target=pl.lit(TARGET))
    explained = min(EXPLAINED_HORIZON, max(final.horizons))
    if scores.drivers is not None and explained in final.horizons:
        drivers = scores.drivers.join(unscored, "firm_id", how="anti", maintain_order="left")
        tables["drivers"] = drivers.with_columns(
            year=pl.lit(origin + explained, pl.Int32), target=pl.lit(TARGET)
        )

    notes += _horizon_notes(final, backtests, settings.backtest_years)
    notes += _method_notes(scores, final, methods, is_rated)
    return Output(tables, {TARGET: published}, notes)


def _obstacle(final: Split, counts: dict[int, tuple[int, int]], published: str, is_rated: bool) -> str | None:
    if not final.horizons:
        failed, healthy = max(counts.values(), key=min)
        return (
            f"it needs {MIN_FIRMS} firms that went on to fail and {MIN_FIRMS} that did not, and the data has "
            f"{failed:,} and {healthy:,}: load more firms or more years"
        )
    if final.rows.is_empty():
        return f"no firm in the sample has an ROA for {final.origin} and is not in failure already"
    if published == "expert" and not is_rated:
        return f"expert needs brokers' ratings, and there are none through {final.origin}"
    return None


def _plan(examples: Examples, final: Split, years: int) -> list[Split]:
    """A split for each past origin; and groups of firms, for the horizons too long to test in time."""
    by_origin, too_long = defaultdict(list), []
    for horizon in final.horizons if years else ():
        origins = examples.backtest_origins(horizon, final.origin, years)
        too_long += [] if origins else [horizon]
        for origin in origins:
            by_origin[origin].append(horizon)
    splits = [
        examples.in_time(origin, tuple(by_origin[origin]), "out_of_time") for origin in sorted(by_origin)
    ]
    splits += examples.across_firms(final.origin, tuple(too_long), years) if too_long else []
    return [split for split in splits if split.rows.height]


def _horizons(horizons: list[int]) -> str:
    *first, last = map(str, horizons)
    return f"horizons {', '.join(first)} and {last}" if first else f"horizon {last}"


def _horizon_notes(final: Split, backtests: list[Split], years: int) -> list[str]:
    notes = []
    if absent := [h for h in HORIZONS if h not in final.horizons]:
        notes.append(
            f"Failure is left out at {_horizons(absent)}: each needs {MIN_FIRMS} firms known to have failed, "
            f"and {MIN_FIRMS} known not to."
        )
    tested = [(split.validation, h) for split in backtests for h in split.horizons]
    short = [h for h in HORIZONS if 0 < tested.count(("out_of_time", h)) < years]
    across = [h for h in HORIZONS if ("across_firms", h) in tested]
    parts = [f"on fewer than {years} years at {_horizons(short)}"] if short else []
    parts += [f"across firms, not in time, at {_horizons(across)}"] if across else []
    if parts:
        notes.append(f"With so little history, failure is tested {', and '.join(parts)}.")
    return notes


def _method_notes(scores: Scores, final: Split, methods: tuple[str, ...], is_rated: bool) -> list[str]:
    by_reason = defaultdict(list)
    for name, reason in scores.reasons.items():
        by_reason[reason].append(name)
    notes = [f"For failure, left out {', '.join(names)}: {why}." for why, names in by_reason.items()]
    if not is_rated and any(METHODS[name].members for name in methods):
        notes.append("With no broker ratings, altman_z takes the seat of expert in the combining methods.")
    elif not is_rated and "expert" in methods:
        notes.append("For failure, left out expert: there are no broker ratings.")
    if methods[0] != DEFAULT:
        notes.append(f"failure_risk ranks firms by {methods[0]}; only {DEFAULT} gives a probability.")
    calls = [
        [scores.made[name, final, h]["flagged"] for h in final.horizons if (name, final, h) in scores.made]
        for name in ("soft_set", "equal_weights")
    ]
    if all(calls) and pl.concat(calls[0]).equals(pl.concat(calls[1])):
        notes.append("soft_set's voters are about equally accurate, so its calls are the plain majority's.")
    return notes
