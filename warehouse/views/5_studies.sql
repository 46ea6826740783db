-- Each view holds the rows of every study's latest run.

CREATE OR REPLACE VIEW study_accuracy AS FROM firmcast_store.study_accuracy;
CREATE OR REPLACE VIEW study_coefficients AS FROM firmcast_store.study_coefficients;
CREATE OR REPLACE VIEW study_comparisons AS FROM firmcast_store.study_comparisons;
CREATE OR REPLACE VIEW study_hypotheses AS FROM firmcast_store.study_hypotheses;
CREATE OR REPLACE VIEW study_leakage AS FROM firmcast_store.study_leakage;
CREATE OR REPLACE VIEW study_statistics AS FROM firmcast_store.study_statistics;
CREATE OR REPLACE VIEW study_splits AS FROM firmcast_store.study_splits;
CREATE OR REPLACE VIEW study_ratios AS FROM firmcast_store.study_ratios;
