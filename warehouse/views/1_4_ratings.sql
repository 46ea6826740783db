-- One row per broker's call on a known firm, as the latest load gives it.
CREATE OR REPLACE VIEW ratings AS
SELECT firm_id, date, broker, arg_max(rating, load_id) AS rating
FROM firmcast_store.rating_rows SEMI JOIN firms USING (firm_id)
WHERE load_id IN (SELECT load_id FROM firmcast_store.loads WHERE withdrawn_at IS NULL)
GROUP BY firm_id, date, broker;
