"""What each load stored, and the views that account for it."""

from schemas.table import Table

STORED: tuple[Table, ...] = ()
VIEWS: tuple[Table, ...] = ()
