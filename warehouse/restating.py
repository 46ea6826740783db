"""Working out which values stand where loads overlap, and which they replaced.

Whether a value replaces another depends on the one that stood before it, so loads are applied in turn.
The outcome is stored, which keeps the `statements` view a plain scan.
"""

from schemas.loads import DETAILS, ITEMS
from warehouse.connection import STORE, Connection

IN_FORCE = f"(SELECT load_id FROM {STORE}.loads WHERE withdrawn_at IS NULL)"


def resolve(db: Connection, first_new: int | None = None) -> None:
    """Apply the loads from `first_new` on. Without it, because an earlier load changed, start afresh."""
    if first_new is None:
        db.execute(f"""
            DELETE FROM {STORE}.merged_statements;
            DELETE FROM {STORE}.restated_values;
            UPDATE {STORE}.statement_rows SET stands = NOT stands WHERE stands != (load_id IN {IN_FORCE})""")
    first = first_new or 0
    query = (
        f"SELECT DISTINCT load_id FROM {STORE}.statement_rows WHERE load_id IN {IN_FORCE} ORDER BY load_id"
    )
    for (load_id,) in db.execute(query).fetchall()[1:]:
        if load_id >= first:
            _apply(db, load_id)
    [(in_force,)] = db.execute(f"SELECT count(*) FROM {IN_FORCE}").fetchall()
    if in_force > 1:
        db.execute(_OTHER_CHANGES.format(first=first))


def _replaces(item: str, at: int) -> str:
    """A blank never replaces a value, nor does a value in a coarser unit replace one that rounds to it."""
    new, old, power = f"new.{item}", f"old.{item}", f"new.units[{at}]"
    # 1,238.79 millions is given to the nearest 10,000.
    step = f"gcd(try_cast({new} AS HUGEINT), (10 ** {power}::INTEGER)::HUGEINT)::BIGINT"
    precision = f"10 ** (length({step}::VARCHAR) - length(rtrim({step}::VARCHAR, '0')))"
    return f"""CASE
        WHEN {new} IS NULL THEN false
        WHEN {old} IS NULL OR {power} <= old.units[{at}] THEN true
        ELSE coalesce(2 * abs({new} - {old}) > {precision}, true) END"""


def _apply(db: Connection, load_id: int) -> None:
    pairs = f"""
        FROM {STORE}.statement_rows AS new JOIN (
            SELECT * EXCLUDE (load_id, stands) FROM {STORE}.statement_rows
            WHERE stands AND load_id < {load_id}
            UNION ALL BY NAME FROM {STORE}.merged_statements
        ) AS old USING (firm_id, year)
        WHERE new.load_id = {load_id}"""
    if not db.execute(f"SELECT 1 {pairs} LIMIT 1").fetchall():
        return
    items = list(enumerate(ITEMS, start=1))
    values = ", ".join(f"if({_replaces(item, at)}, new.{item}, old.{item}) AS {item}" for at, item in items)
    olds = ", ".join(f"nullif(old.{item}, new.{item}) AS old_{item}" for item in ITEMS)
    digits = ", ".join(f"if({_replaces(item, at)}, new.units[{at}], old.units[{at}])" for at, item in items)
    changes = " UNION ALL ".join(
        f"SELECT {load_id}, firm_id, year, '{item}', old_{item}, {item} "
        f"FROM overlap WHERE old_{item} != {item}"
        for item in ITEMS
    )
    same = "overlap.firm_id = stored.firm_id AND overlap.year = stored.year"
    db.execute(f"""
        CREATE TEMP TABLE overlap AS
            SELECT firm_id, year, {values}, {olds},
                if(new.units = old.units, old.units, concat({digits})) AS units {pairs};
        INSERT INTO {STORE}.restated_values (load_id, firm_id, year, item, old_value, new_value) {changes};
        DELETE FROM {STORE}.merged_statements AS stored USING overlap WHERE {same};
        INSERT INTO {STORE}.merged_statements BY NAME
            SELECT firm_id, year, {", ".join(ITEMS)}, units FROM overlap;
        UPDATE {STORE}.statement_rows AS stored SET stands = false
            FROM overlap WHERE stands AND load_id <= {load_id} AND {same};
        DROP TABLE overlap""")


def _detail_changes(detail: str) -> str:
    kind = "value" if detail.endswith("_year") else "text"
    return f"""
        SELECT load_id, firm_id, '{detail}' AS item, old_{detail} AS old_{kind}, {detail} AS new_{kind}
        FROM details WHERE old_{detail} != {detail}"""


# Only these can be restated by a simple "the later load wins", so they are found in one pass.
_OTHER_CHANGES = f"""
    INSERT INTO {STORE}.restated_values BY NAME
    WITH details AS MATERIALIZED (
        SELECT *, {", ".join(f"lag({name} IGNORE NULLS) OVER firm AS old_{name}" for name in DETAILS)}
        FROM {STORE}.firm_rows
        WHERE load_id IN {IN_FORCE}
            AND firm_id IN (SELECT firm_id FROM {STORE}.firm_rows WHERE load_id >= {{first}})
        WINDOW firm AS (PARTITION BY firm_id ORDER BY load_id)
    ),
    changes AS (
        {" UNION ALL BY NAME ".join(map(_detail_changes, DETAILS))}
        UNION ALL BY NAME
        SELECT load_id, firm_id, year(month) AS year, 'visits' AS item, visits AS new_value,
            lag(visits) OVER (PARTITION BY site, firm_id, month ORDER BY load_id) AS old_value,
            concat_ws(', ', strftime(month, '%Y-%m'), site) AS about
        FROM {STORE}.traffic_months WHERE load_id IN {IN_FORCE} QUALIFY old_value != new_value
        UNION ALL BY NAME
        SELECT load_id, firm_id, year(date) AS year, 'rating' AS item, rating AS new_text,
            lag(rating) OVER (PARTITION BY firm_id, date, broker ORDER BY load_id) AS old_text,
            concat_ws(', ', date, broker) AS about
        FROM {STORE}.rating_rows WHERE load_id IN {IN_FORCE} QUALIFY old_text != new_text
    )
    FROM changes WHERE load_id >= {{first}}"""
