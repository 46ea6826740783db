"""What the guards and the summary of a load ask the warehouse."""

from collections.abc import Iterable

import polars as pl

from schemas.loads import ITEMS
from schemas.statements import AMOUNTS
from warehouse.connection import STORE, Connection
from warehouse.restating import IN_FORCE

# The unit guard looks at about this many of a load's firms, which is plenty to tell what most of them do.
SAMPLED_FIRMS = 500
EXAMPLES = 3


def _among(load_ids: Iterable[int]) -> str:
    return f"load_id IN ({', '.join(map(str, load_ids)) or 'NULL'})"


def sampled_amounts(db: Connection, load_ids: list[int]) -> pl.DataFrame:
    """The rows in every load for some of these loads' firms: some that other loads have, and some of any."""
    return db.sql(f"""
        WITH firms_seen AS (
            SELECT load_id, firm_id, count(*) OVER (PARTITION BY firm_id) > 1 AS shared
            FROM {STORE}.firm_rows WHERE load_id IN {IN_FORCE}
        ),
        chosen AS (
            SELECT unnest(min_by(firm_id, hash(firm_id), {SAMPLED_FIRMS})) AS firm_id
            FROM firms_seen WHERE {_among(load_ids)} GROUP BY load_id, shared
        )
        SELECT load_id, firm_id, year, {", ".join(ITEMS)}
        FROM {STORE}.statement_rows SEMI JOIN chosen USING (firm_id) WHERE load_id IN {IN_FORCE}""").pl()


def id_matches(db: Connection, first_new: int) -> pl.DataFrame:
    """For each new load of statements: its firms, the firms known before it, and how many are both."""
    return db.sql(f"""
        WITH known AS (
            SELECT DISTINCT firm_id FROM {STORE}.firm_rows
            WHERE load_id < {first_new} AND load_id IN {IN_FORCE}
        )
        SELECT load_id, count(*) AS firms, count(known.firm_id) AS matched, min(new.firm_id) AS new_id,
            (SELECT count(*) FROM known) AS known, (SELECT min(firm_id) FROM known) AS known_id
        FROM {STORE}.firm_rows AS new LEFT JOIN known ON new.firm_id = known.firm_id
        WHERE load_id >= {first_new} GROUP BY load_id ORDER BY load_id""").pl()


def filled_by_year(db: Connection, load_ids: list[int]) -> pl.DataFrame:
    """How many of these loads' firms have each amount, in the loads' last two years and the one before."""
    query = f"SELECT max(year), min(year) FROM {STORE}.statement_rows WHERE {_among(load_ids)}"
    [(last, first)] = db.execute(query).fetchall()
    return db.sql(f"""
        SELECT year, count(*) AS firms, {", ".join(f"count({name}) AS {name}" for name in AMOUNTS)}
        FROM statements
        WHERE year BETWEEN {max(first or 0, (last or 0) - 1) - 1} AND {last or 0}
            AND firm_id IN (SELECT firm_id FROM {STORE}.firm_rows WHERE {_among(load_ids)})
        GROUP BY year ORDER BY year""").pl()


def rows_kept(db: Connection, old: int, new: int) -> int:
    """How many of the old load's statements, months of traffic and ratings the new one lacks."""
    keys = {
        "statement_rows": "firm_id, year",
        "traffic_months": "site, firm_id, month",
        "rating_rows": "firm_id, date, broker",
    }
    counts = (
        f"""(SELECT count(*) FROM (SELECT {key} FROM {STORE}.{table} WHERE load_id = {old}
            EXCEPT SELECT {key} FROM {STORE}.{table} WHERE load_id = {new}))"""
        for table, key in keys.items()
    )
    [(kept,)] = db.execute(f"SELECT {' + '.join(counts)}").fetchall()
    return int(kept)


def load_counts(db: Connection) -> pl.DataFrame:
    return db.sql('SELECT load_id, kind, "rows", rejected, restated, excluded FROM loads').pl()


def reject_reasons(db: Connection, load_ids: list[int]) -> pl.DataFrame:
    """The number of these loads' rejects for each reason, with the first few."""
    example = """{'file': file, 'sheet': sheet, 'row': "row", 'value': value}"""
    return db.sql(f"""
        SELECT reason, count(*) AS count, min_by({example}, (load_id, sheet, "row"), {EXAMPLES}) AS examples
        FROM rejects WHERE {_among(load_ids)} GROUP BY reason ORDER BY count DESC, reason""").pl()


def matching(db: Connection) -> pl.DataFrame:
    """How many firms have traffic and ratings, and the sites that are nobody's."""
    return db.sql(f"""
        SELECT
            (SELECT count(*) FROM firms) AS firms,
            (SELECT count(DISTINCT firm_id) FROM traffic) AS with_traffic,
            (SELECT count(DISTINCT firm_id) FROM ratings) AS with_ratings,
            (SELECT list(DISTINCT site ORDER BY site) FROM {STORE}.linked_rows
                WHERE load_id IN {IN_FORCE} AND site IS NOT NULL
                AND site NOT IN (SELECT site FROM {STORE}.firm_sites WHERE load_id IN {IN_FORCE})) AS sites
        """).pl()


def stored_candidates(db: Connection, load_ids: list[int], min_revenue: float | None) -> pl.DataFrame:
    """For each load and firm: the industry, the first year, and the first with that much revenue."""
    query = f"""
        WITH years AS (
            SELECT load_id, firm_id, min(year) AS first_year,
                min(year) FILTER ($floor IS NULL OR revenue >= $floor) AS year
            FROM {STORE}.statement_rows WHERE {_among(load_ids)} GROUP BY ALL
        )
        SELECT load_id, firm_id, industry, first_year, year
        FROM {STORE}.firm_rows LEFT JOIN years USING (load_id, firm_id) WHERE {_among(load_ids)}"""
    return db.sql(query, params={"floor": min_revenue}).pl()


def panel_outline(db: Connection) -> dict[str, pl.DataFrame]:
    """A panel's views, cut down to which values are filled, so that a register takes little memory."""
    signs = ", ".join(f"sign({name}) AS {name}" for name in AMOUNTS)
    queries = {
        "firms": "SELECT DISTINCT founded_year, bankrupt_year FROM firms",
        "statements": f"SELECT year, {signs} FROM statements",
        "traffic": "SELECT DISTINCT year FROM traffic",
        "ratings": "SELECT DISTINCT date FROM ratings",
    }
    return {name: db.sql(query).pl() for name, query in queries.items()}
