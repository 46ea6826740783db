-- One row per firm and year with any amount. Loads that overlap are merged when they are written
-- (see restating.py), so reading takes neither a join nor a grouping, however many loads there are.
CREATE OR REPLACE VIEW statements AS
WITH resolved AS (
    SELECT * EXCLUDE (load_id, stands) FROM firmcast_store.statement_rows WHERE stands
    UNION ALL BY NAME
    SELECT * FROM firmcast_store.merged_statements
)
SELECT
    firm_id, year, revenue, net_profit, total_assets, equity,
    coalesce(total_liabilities, total_assets - equity, long_term_liabilities + current_liabilities)
        AS total_liabilities,
    fixed_assets, current_assets, current_liabilities, cost_of_sales, operating_profit, pretax_profit,
    interest_expense, inventory, receivables, payables, cash, retained_earnings, short_term_debt,
    long_term_debt, operating_cash_flow
FROM resolved
-- Only a row whose one amount is long_term_liabilities is stored with nothing to show.
WHERE long_term_liabilities IS NULL OR coalesce(
    total_assets, revenue, net_profit, equity, total_liabilities, fixed_assets, current_assets,
    current_liabilities, cost_of_sales, operating_profit, pretax_profit, interest_expense, inventory,
    receivables, payables, cash, retained_earnings, short_term_debt, long_term_debt, operating_cash_flow
) IS NOT NULL;
