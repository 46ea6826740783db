"""Reading the firms' data out of a warehouse."""

import polars as pl

from schemas.statements import FIRMS, RATINGS, STATEMENTS, TRAFFIC
from warehouse.connection import Connection


def read_inputs(db: Connection) -> dict[str, pl.DataFrame]:
    """The views that make a panel, by name, in an order that does not depend on that of the files."""
    frames = {}
    for view in FIRMS, STATEMENTS, TRAFFIC, RATINGS:
        key = [column.name for column in view.columns if column.required]
        frames[view.name] = view.conform(db.sql(f"FROM {view.name}").pl()).sort(key)
    return frames
