"""What every file format gives: sheets, each with some top rows and a body."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from schemas.errors import UserError

TOP_ROWS = 20
NUMBER_CELLS = {"column": pl.String, "row": pl.Int64}


@dataclass(frozen=True)
class Heading:
    """A row that may be the header."""

    row: int
    cells: list[str]
    delimiter: str = ","


class Sheet:
    """One table of a file, before any layout is known."""

    name: str | None = None

    def headings(self) -> Iterator[Heading]:
        raise NotImplementedError

    def body(self, heading: Heading, wanted: list[str]) -> Iterator[pl.DataFrame]:
        """The rows below the heading, in at least one batch.

        A batch has `row` and at least the wanted columns, each named by its position. It also has `reason`
        and `value` if the format itself can show that a row is bad.
        """
        raise NotImplementedError

    def number_cells(self) -> pl.DataFrame:
        """The cells that the body gives as text, though the file stores them as numbers."""
        return pl.DataFrame(schema=NUMBER_CELLS)


def damaged(file: str, kind: str, error: BaseException) -> UserError:
    cause = (str(error).strip().splitlines() or [type(error).__name__])[0][:200]
    return UserError(
        f"{file}: this is not {kind} that can be read ({cause}). It may be damaged, cut short, locked by a "
        "password or of another kind than its name says. Export it again, or move it out of the folder."
    )
