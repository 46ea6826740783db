"""The tables and views of studies."""

from schemas.table import Table

STORED: tuple[Table, ...] = ()
VIEWS: tuple[Table, ...] = ()
