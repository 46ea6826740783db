-- Views keep to SQL that a DuckDB 1.4 client can run: it has no if(), as 2.0 stores it.

-- One row per firm and year: ROA and ROE as the features define them. A test holds the two together.
CREATE OR REPLACE VIEW firmcast_store.outcomes AS
SELECT
    firm_id,
    year,
    CASE WHEN total_assets > 0 THEN 100 * (net_profit / total_assets) END AS roa,
    CASE WHEN equity > 0 THEN 100 * (net_profit / equity) WHEN equity <= 0 AND net_profit < 0 THEN -200 END AS roe
FROM main.statements;

-- One row per well-filed year: when it became so. As for the origin year, that takes half as many firms
-- as the median of the three years before, so a few early filers do not count as the year's arrival.
CREATE OR REPLACE VIEW firmcast_store.year_arrivals AS
WITH first_seen AS (
    SELECT
        year,
        min(loaded_at) FILTER (net_profit IS NOT NULL) AS profit_at,
        min(loaded_at) FILTER (total_assets IS NOT NULL) AS assets_at
    FROM firmcast_store.statement_rows JOIN firmcast_store.loads USING (load_id)
    WHERE withdrawn_at IS NULL
    GROUP BY firm_id, year
),
steps AS (
    SELECT year, greatest(profit_at, assets_at) AS filed_at, count(*) AS firms
    FROM first_seen
    WHERE profit_at IS NOT NULL AND assets_at IS NOT NULL
    GROUP BY year, filed_at
),
so_far AS (
    SELECT year, filed_at, sum(firms) OVER (PARTITION BY year ORDER BY filed_at) AS firms FROM steps
),
needed AS (
    SELECT year, median(sum(firms)) OVER (ORDER BY year ROWS BETWEEN 3 PRECEDING AND 1 PRECEDING) / 2 AS firms
    FROM steps
    GROUP BY year
)
SELECT year, min(filed_at) AS arrived_at
FROM so_far JOIN needed USING (year)
WHERE so_far.firms >= coalesce(needed.firms, 0)
GROUP BY year;

-- One row per year and target.
CREATE OR REPLACE VIEW scorecard AS
WITH standing AS (
    SELECT target, arg_max(run_id, publication_id) AS run_id
    FROM firmcast_store.publications
    JOIN firmcast_store.runs USING (run_id)
    JOIN firmcast_store.year_arrivals ON year = origin_year + 1 AND published_at < arrived_at
    GROUP BY year, target
),
paired AS (
    SELECT
        forecasts.*,
        CASE target WHEN 'roa' THEN 100 ELSE 200 END AS cap,
        CASE target WHEN 'roa' THEN roa ELSE roe END AS actual
    FROM firmcast_store.forecasts
    SEMI JOIN standing USING (run_id, target)
    LEFT JOIN firmcast_store.outcomes USING (firm_id, year)
),
capped AS (
    SELECT * REPLACE (
        greatest(-cap, least(cap, forecast)) AS forecast,
        greatest(-cap, least(cap, last_value)) AS last_value,
        -- least and greatest skip NULL, which would turn no outcome into the cap.
        CASE WHEN actual IS NOT NULL THEN greatest(-cap, least(cap, actual)) END AS actual
    )
    FROM paired
)
SELECT
    year,
    target,
    count(actual)::INTEGER AS n,
    avg(abs(forecast - actual)) AS mae,
    mae / nullif(avg(abs(last_value - actual)), 0) AS mae_vs_last_year,
    avg((actual >= low_80 AND actual <= high_80)::INTEGER) AS coverage_80,
    avg((actual >= low_95 AND actual <= high_95)::INTEGER) AS coverage_95,
    (count(*) - count(actual))::INTEGER AS unscored,
    method,
    run_id
FROM capped
GROUP BY year, target, method, run_id
ORDER BY year, target;
