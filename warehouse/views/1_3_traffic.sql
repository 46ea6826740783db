-- One row per firm and year in which visits were seen.
CREATE OR REPLACE VIEW traffic AS
WITH in_force AS (
    SELECT load_id FROM firmcast_store.loads WHERE withdrawn_at IS NULL
),
latest AS (
    SELECT site, firm_id, month, arg_max(visits, load_id) AS visits
    FROM firmcast_store.traffic_months SEMI JOIN in_force USING (load_id)
    GROUP BY site, firm_id, month
),
owners AS (
    SELECT DISTINCT firm_id, site FROM firmcast_store.firm_sites SEMI JOIN in_force USING (load_id)
),
-- Sums are ordered, so that their last digits do not depend on the number of cores.
by_site AS (
    SELECT owners.firm_id, month, list_sum(list_sort(list(visits))) AS visits
    FROM latest JOIN owners USING (site)
    GROUP BY owners.firm_id, month
),
by_firm AS (
    SELECT firm_id, month, visits FROM latest SEMI JOIN firms USING (firm_id)
)
SELECT
    firm_id,
    year(month)::INTEGER AS year,
    list_avg(list_sort(list(coalesce(by_firm.visits, by_site.visits)))) AS monthly_visits,
    count(*)::INTEGER AS months
FROM by_site FULL JOIN by_firm USING (firm_id, month)
GROUP BY firm_id, year(month);
