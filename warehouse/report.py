"""Reading what the report shows: the current runs, or one draft."""

import polars as pl

from warehouse.connection import STORE, Connection

HISTORY_YEARS = 8

# `shown` has each target's run. `earlier` has the run that it is compared with: the one published before it.
SHOWN_CURRENT = f"SELECT target, run_id, method FROM {STORE}.current_runs"
SHOWN_DRAFT = f"SELECT target, run_id, method FROM {STORE}.run_targets WHERE run_id = ?"
EARLIER = f"""
    SELECT target, arg_max(run_id, publication_id) AS run_id
    FROM {STORE}.publications ANTI JOIN shown USING (run_id, target) SEMI JOIN shown USING (target)
    GROUP BY target
"""
ORIGIN = f"(SELECT max(origin_year) FROM {STORE}.runs SEMI JOIN shown USING (run_id))"


def _of(table: str, runs: str = "shown") -> str:
    if table.startswith("failure_"):
        return f"FROM {STORE}.{table} WHERE run_id IN (SELECT run_id FROM {runs} WHERE target = 'failure')"
    return f"FROM {STORE}.{table} SEMI JOIN {runs} USING (run_id, target)"


QUERIES = {
    "runs": "FROM shown JOIN runs USING (run_id) ORDER BY run_id, target = 'failure', target",
    "notes": "SELECT note FROM run_notes SEMI JOIN shown USING (run_id)",
    "firms": f"""
        SELECT firm_id, name, industry, last_filed, total_assets
        FROM firms LEFT JOIN (
            SELECT firm_id, max(year) AS last_filed, arg_max(total_assets, year) AS total_assets
            FROM statements WHERE year <= {ORIGIN} GROUP BY firm_id
        ) USING (firm_id)
        ORDER BY firm_id
    """,
    # A ROE of -200 stands for wiped-out equity in scoring. It is no figure that the firm filed.
    "history": f"""
        SELECT firm_id, year, roa, nullif(roe, -200) AS roe
        FROM {STORE}.outcomes WHERE year > {ORIGIN} - {HISTORY_YEARS} AND year <= {ORIGIN}
    """,
    "forecasts": _of("forecasts"),
    "earlier_forecasts": f"SELECT run_id, firm_id, year, target, forecast {_of('forecasts', 'earlier')}",
    "skipped": _of("skipped"),
    "accuracy": _of("accuracy"),
    "accuracy_by_year": _of("accuracy_by_year"),
    "comparisons": f"{_of('comparisons')} WHERE against = 'last_year'",
    "drivers": f"SELECT firm_id, target, driver, contribution {_of('drivers')}",
    "risks": _of("failure_risk"),
    "earlier_risks": f"SELECT run_id, firm_id, horizon, status, probability {_of('failure_risk', 'earlier')}",
    "failure_accuracy": _of("failure_accuracy"),
    "scorecard": "FROM scorecard",
    "loads": "FROM loads WHERE withdrawn_at IS NULL",
    "rejects": "SELECT reason, count(*) AS n FROM rejects GROUP BY reason ORDER BY n DESC, reason",
}


def read_report_frames(db: Connection, draft_id: int | None) -> dict[str, pl.DataFrame]:
    shown, values = (SHOWN_CURRENT, []) if draft_id is None else (SHOWN_DRAFT, [draft_id])
    db.execute(f"CREATE OR REPLACE TEMP TABLE shown AS {shown}", values)
    db.execute(f"CREATE OR REPLACE TEMP TABLE earlier AS {EARLIER}")
    return {name: db.sql(query).pl() for name, query in QUERIES.items()}
