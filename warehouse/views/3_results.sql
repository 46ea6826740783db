-- Each view holds the rows of its stored table that belong to the current run of their target.

CREATE OR REPLACE VIEW forecasts AS
FROM firmcast_store.forecasts SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW skipped AS
FROM firmcast_store.skipped SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW method_forecasts AS
FROM firmcast_store.method_forecasts SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW backtests AS
FROM firmcast_store.backtests SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW accuracy AS
FROM firmcast_store.accuracy SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW accuracy_by_year AS
FROM firmcast_store.accuracy_by_year SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW comparisons AS
FROM firmcast_store.comparisons SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW drivers AS
FROM firmcast_store.drivers SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW scenarios AS
FROM firmcast_store.scenarios SEMI JOIN firmcast_store.current_runs USING (run_id, target);

CREATE OR REPLACE VIEW scenario_accuracy AS
FROM firmcast_store.scenario_accuracy SEMI JOIN firmcast_store.current_runs USING (run_id, target);

-- Features belong to no target, so these are those of the run that was published last.
CREATE OR REPLACE VIEW features AS
FROM firmcast_store.features
WHERE run_id = (SELECT arg_max(run_id, publication_id) FROM firmcast_store.current_runs);

-- The histories hold every run's rows.
CREATE OR REPLACE VIEW forecast_history AS FROM firmcast_store.forecasts;
CREATE OR REPLACE VIEW accuracy_history AS FROM firmcast_store.accuracy;
