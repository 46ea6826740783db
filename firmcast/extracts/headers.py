"""Finding a table's header row, and which layout it fits."""

import re
from dataclasses import dataclass, field
from typing import Any

from firmcast.extracts.cells import folded
from firmcast.extracts.dates import parse_date
from firmcast.extracts.folder import Options, SourceFile
from firmcast.extracts.formats import Heading, Sheet
from firmcast.extracts.layouts import (
    AMOUNT,
    LAYOUTS,
    PERIOD,
    RFSD,
    SIMPLIFIED_RECEIVABLES,
    SPARK,
    SPARK_CURRENCY,
    SPARK_LINES,
    SPARK_SCALES,
    Layout,
)
from firmcast.extracts.limits import check_limit
from schemas.extract_settings import IGNORE
from schemas.loads import ITEMS

_HEADERS = {layout.name: {folded(h): column for h, column in layout.headers.items()} for layout in LAYOUTS}
_SPARK_LINES = {folded(name): item for name, item in SPARK_LINES.items()}
_YEARLY = re.compile(r"\s*((?:19|20)\d\d|2100)\s*,(.+)", re.DOTALL)
_UNIT = re.compile(rf"(?:({'|'.join(SPARK_SCALES)})\.? ?)?(?:{SPARK_CURRENCY.lower()})?")
_WORDS = {
    AMOUNT: "an amount such as revenue",
    PERIOD: "a year or a period",
    "line": "a line such as line_1600",
}


@dataclass(frozen=True)
class Amount:
    """A column of amounts. Its unit is None if the header names one that cannot be read."""

    column: str
    item: str
    unit: int | None
    year: int | None = None


@dataclass
class Fit:
    """How a row of headers reads under a layout. Columns are known by their position, as text."""

    layout: Layout
    heading: Heading
    fields: dict[str, str] = field(default_factory=dict)
    amounts: list[Amount] = field(default_factory=list)
    periods: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)
    from_name: dict[str, Any] = field(default_factory=dict)
    missing: list[tuple[str, ...]] = field(default_factory=list)

    def header(self, column: str) -> str:
        return " ".join(self.heading.cells[int(column)].split())

    def columns(self) -> list[str]:
        return sorted({*self.fields.values(), *self.number_columns()}, key=int)

    def number_columns(self) -> dict[str, str]:
        """Each column of amounts or visits, with our name for it."""
        visits = [self.fields["visits"]] if "visits" in self.fields else self.periods
        return {amount.column: amount.item for amount in self.amounts} | dict.fromkeys(visits, "visits")


def find_fit(sheet: Sheet, file: SourceFile, options: Options) -> Fit | str | None:
    """The first top row that fits a layout; else why none does; or None if the sheet is empty."""
    mapping = {folded(header): column for header, column in options.columns.items()}
    name_gives, near = file.name_gives(), []
    for heading in sheet.headings():
        check_limit(file.name, "columns", len(heading.cells))
        keys = [folded(cell) for cell in heading.cells]
        for layout in LAYOUTS if any(keys) else ():
            fit = _fit(layout, heading, keys, mapping, options.unit or 1)
            if layout.from_name and layout.from_name not in fit.fields:
                fit.from_name = {layout.from_name: name_gives[layout.from_name]}
                if name_gives[layout.from_name]:
                    fit.missing = [group for group in fit.missing if layout.from_name not in group]
            if not fit.missing:
                return fit
            near.append(fit)
    return _why_not(near) if near else None


def _fit(layout: Layout, heading: Heading, keys: list[str], mapping: dict[str, str], unit: int) -> Fit:
    fit, known = Fit(layout, heading), _HEADERS[layout.name]
    order, readable = list(known), {*known.values(), layout.from_name}
    present: set[str] = set()
    claims: list[tuple[int, int, str]] = []
    for index, key in enumerate(keys):
        column, header = str(index), heading.cells[index]
        role = mapping.get(key) or known.get(key)
        if layout is RFSD and re.fullmatch(r"line \d{4}", key):
            present.add("line")
        if layout is SPARK and (yearly := _YEARLY.fullmatch(header)):
            present.add(PERIOD)
            _add_yearly(fit, column, int(yearly[1]), yearly[2], mapping, role)
        elif role in (*ITEMS, SIMPLIFIED_RECEIVABLES) and layout.kind == "statements" and layout is not SPARK:
            present.add(AMOUNT)
            fit.amounts.append(Amount(column, role, layout.unit or unit))
        elif role and (role in readable or (layout is RFSD and role in ("name", "website", "bankrupt_year"))):
            claims.append((-1 if key in mapping else order.index(key), index, role))
        elif "metric" in readable and not role and (parse_date(header, "dmy") or parse_date(header, "mdy")):
            present.add(PERIOD)
            fit.periods.append(column)
        elif key and role != IGNORE and (role or key not in known):
            fit.unknown.append(fit.header(column))
    for _, index, role in sorted(claims):
        if fit.fields.setdefault(role, str(index)) != str(index):
            fit.unknown.append(fit.header(str(index)))
    fit.missing = [group for group in layout.needs if not (present | set(fit.fields)) & set(group)]
    if layout.signs and not any(folded(sign) in keys for sign in layout.signs):
        fit.missing = list(layout.needs)
    return fit


def _add_yearly(
    fit: Fit, column: str, year: int, rest: str, mapping: dict[str, str], whole: str | None
) -> None:
    """A header `<year>, <name>, <unit>`, in which the name can hold commas and the unit be absent."""
    name, _, unit = rest.rpartition(",")
    for line, stated in (rest, ""), (name, unit):
        if item := mapping.get(folded(line)) or _SPARK_LINES.get(folded(line)):
            unit = stated
            break
    item = whole or item
    if item in ITEMS:
        scale = _UNIT.fullmatch(folded(unit)) if unit.strip() else None
        fit.amounts.append(Amount(column, item, SPARK_SCALES.get(scale[1], 1) if scale else None, year))
    elif item != IGNORE:
        fit.unknown.append(" ".join((name or rest).split()))


def _why_not(near: list[Fit]) -> str:
    """What the nearest miss lacks, and how to supply it."""

    def closeness(fit: Fit) -> tuple[int, int, int]:
        found = len(fit.layout.needs) - len(fit.missing)
        return found, -len(fit.missing) if found else 0, sum(map(bool, fit.heading.cells))

    fit = max(near, key=closeness)
    headers = [" ".join(cell.split())[:40] for cell in fit.heading.cells if cell.strip()]
    listed = ", ".join(headers[:12]) + (f" and {len(headers) - 12} more" if len(headers) > 12 else "")
    if len(fit.missing) == len(fit.layout.needs):
        return (
            f"none of its top rows fits a layout. Row {fit.heading.row} has: {listed}. If it is an extract, "
            'map its headers under [extracts.columns] in firmcast.toml, as in "Company code" = "firm_id".'
        )
    lacks = " or for ".join(_WORDS.get(group[-1]) or " or ".join(group) for group in fit.missing)
    ours = fit.missing[0][0] if fit.missing[0][0] not in (*_WORDS, "number") else "revenue"
    return (
        f"it looks like {fit.layout.name}, but has no column for {lacks}. Its headers are: {listed}. "
        f'If one of them is that, add "its header" = "{ours}" under [extracts.columns] in firmcast.toml.'
    )
