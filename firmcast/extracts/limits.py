"""The largest file that is read. A year of a national register has about 3 million rows and 200 columns."""

from schemas.errors import UserError

LIMITS = {
    "bytes": 4_000_000_000,
    "bytes when unpacked": 4_000_000_000,
    "rows": 10_000_000,
    "columns": 2_000,
    "cells between a sheet's corners": 250_000_000,
}


def check_limit(file: str, what: str, found: int) -> None:
    if found > LIMITS[what]:
        raise UserError(
            f"{file}: a file can have up to {LIMITS[what]:,} {what}, and this one has at least {found:,}. "
            "No setting raises that limit. Delete any stray cells far from the table, or split the file by "
            "rows or by columns: the parts are merged when they are loaded."
        )
