"""Dates and years as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import date

from firmcast.extracts.folder import Options, how_to_set
from schemas.errors import UserError
from schemas.statements import YEARS

_MONTHS = "january february march april may june july august september october november december"
_MONTH_NUMBERS = {"sept": 9} | {
    spelling: number for number, name in enumerate(_MONTHS.split(), start=1) for spelling in (name, name[:3])
}
_TIME = re.compile(
    r"(?:t|,? +)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?$"
)
_SLASHED = re.compile(r"(\d{1,2})[/-](\d{1,2})[/-](\d{4})")
_FORMS = [
    re.compile(form)
    for form in (
        r"(?P<year>\d{4})[-/](?P<month>\d{1,2})(?:[-/](?P<day>\d{1,2}))?",
        r"(?P<year>\d{4})\.(?P<month>\d{1,2})\.(?P<day>\d{1,2})",
        r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:\.0)?",
        r"(?P<day>\d{1,2})\.(?P<month>\d{1,2})\.(?P<year>\d{4})",
        r"(?P<month>\d\d)[./](?P<year>\d{4})",
        r"(?:(?P<day>\d{1,2})[ -])?(?P<month>[a-z]+)\.?[ -](?P<year>\d{4})",
        r"(?P<month>[a-z]+)\.? (?P<day>\d{1,2}),? (?P<year>\d{4})",
    )
]


def _day_part(text: str) -> str:
    return _TIME.sub("", unicodedata.normalize("NFKC", text).strip().lower())


def parse_date(text: str, order: str, years: tuple[int, int] = YEARS) -> date | None:
    """The date, if the text is one. `order` matters only for the likes of 03/04/2020."""
    bare = _day_part(text)
    if slashed := _SLASHED.fullmatch(bare):
        parts = dict(
            zip(("day", "month") if order == "dmy" else ("month", "day"), slashed.groups(), strict=False)
        )
        parts["year"] = slashed[3]
    elif found := next(filter(None, (form.fullmatch(bare) for form in _FORMS)), None):
        parts = found.groupdict()
    else:
        return None
    try:
        month = _MONTH_NUMBERS.get(parts["month"]) or int(parts["month"])
        day = date(int(parts["year"]), month, int(parts.get("day") or 1))
    except ValueError:
        return None
    return day if years[0] <= day.year <= years[1] else None


def parse_whole(text: str) -> int | None:
    """A year or a month. Its range is checked later, so that the reason given is the right one."""
    whole = re.fullmatch(r"(-?\d{1,9})(?:[.,]0{1,2})?", re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", text))
    return int(whole[1]) if whole else None


def year_of(text: str) -> int | None:
    """The year of a year or of a date, whichever order the date is in."""
    any_year = (1, 9999)
    if day := parse_date(text, "dmy", any_year) or parse_date(text, "mdy", any_year):
        return day.year
    year = parse_whole(text)
    return year if year is not None and 0 <= year <= any_year[1] else None


def settle_order(dates: Iterable[str], file: str, options: Options) -> str:
    """Whether the file's slash dates put the day or the month first."""
    if options.date_order:
        return options.date_order
    shown: dict[str, str] = {}
    open_ = None
    for text in dates:
        if _SLASHED.fullmatch(_day_part(text)):
            readings = {order: day for order in ("dmy", "mdy") if (day := parse_date(text, order))}
            if len(readings) == 1:
                shown.setdefault(next(iter(readings)), text)
            elif len(set(readings.values())) == 2:
                open_ = open_ or text
    if len(shown) == 1:
        return next(iter(shown))
    if options.folder.date_order or not (shown or open_):
        return options.folder.date_order or "dmy"
    cause = (
        f'"{shown["dmy"]}" has the day first and "{shown["mdy"]}" the month'
        if shown
        else f'"{open_}" can have the day or the month first, and no other date settles it'
    )
    fix = how_to_set(file, 'date_order = "dmy"', 'date_order = "mdy"')
    raise UserError(f"{file}: its dates are ambiguous: {cause}. To say which it is, {fix}.")
