-- Each view holds the rows of its stored table that belong to the current run of the target 'failure'.

CREATE OR REPLACE VIEW failure_risk AS
FROM firmcast_store.failure_risk
WHERE run_id = (SELECT run_id FROM firmcast_store.current_runs WHERE target = 'failure');

CREATE OR REPLACE VIEW failure_backtests AS
FROM firmcast_store.failure_backtests
WHERE run_id = (SELECT run_id FROM firmcast_store.current_runs WHERE target = 'failure');

CREATE OR REPLACE VIEW failure_accuracy AS
FROM firmcast_store.failure_accuracy
WHERE run_id = (SELECT run_id FROM firmcast_store.current_runs WHERE target = 'failure');

-- The histories hold every run's rows.
CREATE OR REPLACE VIEW failure_risk_history AS FROM firmcast_store.failure_risk;
CREATE OR REPLACE VIEW failure_accuracy_history AS FROM firmcast_store.failure_accuracy;
