-- One row per target: the run that the result views show, and its published method.
CREATE OR REPLACE VIEW firmcast_store.current_runs AS
SELECT target, run_id, method, publication_id
FROM firmcast_store.publications JOIN firmcast_store.run_targets USING (run_id, target)
QUALIFY publication_id = max(publication_id) OVER (PARTITION BY target);

-- One row: a digest of the files in force and of how each was read.
CREATE OR REPLACE VIEW firmcast_store.data_state AS
SELECT md5(coalesce(string_agg(concat_ws(' ', load_id, sha256, options, from_name), ' ' ORDER BY load_id), ''))
    AS data_state
FROM firmcast_store.loads
WHERE withdrawn_at IS NULL;

-- One row per run.
CREATE OR REPLACE VIEW runs AS
SELECT
    * EXCLUDE (data_state),
    run_id IN (SELECT run_id FROM firmcast_store.current_runs) AS is_current,
    data_state != (SELECT now.data_state FROM firmcast_store.data_state AS now) AS has_newer_data
FROM firmcast_store.runs;

CREATE OR REPLACE VIEW publications AS FROM firmcast_store.publications;
CREATE OR REPLACE VIEW run_notes AS FROM firmcast_store.run_notes;
