"""The DuckDB warehouse: opening, atomic writes, migrations and views."""
