"""The science: plain functions on polars frames, with no Prefect and no DuckDB."""
