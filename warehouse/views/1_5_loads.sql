-- One row per data row that was not loaded, or that waits for its firm.
CREATE OR REPLACE VIEW rejects AS
WITH in_force AS (
    SELECT load_id, file FROM firmcast_store.loads WHERE withdrawn_at IS NULL
),
known_sites AS (
    SELECT site FROM firmcast_store.firm_sites SEMI JOIN in_force USING (load_id)
),
known_firms AS (
    SELECT firm_id FROM firmcast_store.firm_rows SEMI JOIN in_force USING (load_id)
),
listed AS (
    SELECT load_id, sheet, "row", reason, value, record FROM firmcast_store.rejected_rows
    UNION ALL
    SELECT load_id, sheet, "row", 'unknown site: kept until a firm has it', site, record
    FROM firmcast_store.linked_rows ANTI JOIN known_sites USING (site)
    WHERE site IS NOT NULL
    UNION ALL
    SELECT load_id, sheet, "row", 'unknown firm: kept until it is loaded', firm_id, record
    FROM firmcast_store.linked_rows ANTI JOIN known_firms USING (firm_id)
    WHERE firm_id IS NOT NULL
)
SELECT file, "row", reason, record, value, sheet, load_id
FROM listed JOIN in_force USING (load_id);

-- One row per value that a later load replaced.
CREATE OR REPLACE VIEW restatements AS
SELECT firm_id, year, item, old_value, new_value, file, old_text, new_text, about, load_id
FROM firmcast_store.restated_values JOIN firmcast_store.loads USING (load_id);

-- One row per file loaded.
CREATE OR REPLACE VIEW loads AS
WITH rejected AS (
    SELECT load_id, count(*) AS n FROM rejects GROUP BY load_id
),
restated AS (
    SELECT load_id, count(*) AS n FROM firmcast_store.restated_values GROUP BY load_id
)
SELECT
    load_id, file, sha256, loaded_at, "rows",
    coalesce(rejected.n, 0) AS rejected,
    coalesce(restated.n, 0) AS restated,
    excluded, kind, withdrawn_at
FROM firmcast_store.loads LEFT JOIN rejected USING (load_id) LEFT JOIN restated USING (load_id)
ORDER BY load_id;
