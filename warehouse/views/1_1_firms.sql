-- One row per firm. Each detail comes from the latest load that gives it: arg_max skips blanks.
CREATE OR REPLACE VIEW firms AS
SELECT
    firm_id,
    arg_max(name, load_id) AS name,
    arg_max(industry, load_id) AS industry,
    arg_max(founded_year, load_id) AS founded_year,
    arg_max(bankrupt_year, load_id) AS bankrupt_year
FROM firmcast_store.firm_rows
WHERE load_id IN (SELECT load_id FROM firmcast_store.loads WHERE withdrawn_at IS NULL)
GROUP BY firm_id;
