"""The [extracts] part of firmcast.toml: how files are read."""

from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from schemas.loads import DETAILS, ITEMS
from schemas.section import Section, nearest

IGNORE = "ignore"
OUR_COLUMNS = (
    *("firm_id", "year", "website", *DETAILS, *ITEMS),
    *("date", "month", "visits", "broker", "rating"),
)
UNITS = tuple(10**power for power in range(10))


class Notation(Section):
    """How a file writes text, numbers and dates."""

    encoding: str | None = Field(
        None, description='The encoding of CSV files that are not UTF-8, such as "cp1251".'
    )
    decimal: Literal[",", "."] | None = Field(
        None, description="The decimal mark, for files whose numbers do not show it."
    )
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="The order of dates like 03/04/2020, for files whose dates do not show it."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "a".encode(name or "utf-8")
        except LookupError, ValueError:
            raise ValueError('not the name of a text encoding; Windows-1251 is "cp1251"') from None
        return name


class FileSettings(Notation):
    """Settings for the files whose names match a pattern."""

    unit: int | None = Field(None, description="What 1 stands for in a plain file: 1000 for thousands.")
    allow_jumps: bool | None = Field(
        None, description="Load the file even if most firms' amounts jump about a thousandfold."
    )

    @field_validator("unit")
    @classmethod
    def _power_of_ten(cls, unit: int | None) -> int | None:
        if unit is not None and unit not in UNITS:
            raise ValueError("a unit is a power of ten from 1 to 1000000000, such as 1000")
        return unit


class RatingScale(Section):
    """What a vendor's numeric ratings mean."""

    buy: tuple[float, ...] = Field((), description="The numbers that mean buy.")
    keep: tuple[float, ...] = Field((), description="The numbers that mean keep.")
    sell: tuple[float, ...] = Field((), description="The numbers that mean sell.")

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        numbers = [*set(self.buy), *set(self.keep), *set(self.sell)]
        if twice := [number for number in numbers if numbers.count(number) > 1]:
            raise ValueError(f"{twice[0]:g} has two meanings; list it under one of buy, keep and sell")
        return self


class ExtractSettings(Notation):
    """How files are read."""

    files: dict[str, FileSettings] = Field(
        default_factory=dict, description='Settings for some files only, by a pattern such as "old_*.csv".'
    )
    columns: dict[str, str] = Field(
        default_factory=dict, description='"their header" = "our column", or "ignore" to leave it unread.'
    )
    rating_scales: dict[str, RatingScale] = Field(
        default_factory=dict, description="What numeric ratings mean, by a pattern of file names."
    )
    industries: tuple[str, ...] = Field(
        (), description="Load a firm only once it is in these industries: labels, or beginnings of codes."
    )
    min_revenue: float | None = Field(
        None, description="Load a firm only from the first year in which its revenue is at least this."
    )

    @field_validator("columns")
    @classmethod
    def _our_columns(cls, columns: dict[str, str]) -> dict[str, str]:
        known = [*OUR_COLUMNS, IGNORE]
        ours = {header: "_".join(column.lower().split()) for header, column in columns.items()}
        for header, column in ours.items():
            if column not in known:
                raise ValueError(
                    f'"{header}" is mapped to "{column}", not a column of ours. {nearest(column, known)}'
                )
        return ours
