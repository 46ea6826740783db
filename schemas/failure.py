"""The tables and views of failure."""

from schemas.table import Table

STORED: tuple[Table, ...] = ()
VIEWS: tuple[Table, ...] = ()
BULKY: tuple[Table, ...] = ()
