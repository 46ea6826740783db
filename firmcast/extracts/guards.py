"""Guards against mistakes that would spoil every forecast without a single bad row."""

from datetime import date
from itertools import pairwise
from typing import Any

import polars as pl

from firmcast.extracts.folder import how_to_set, matches
from firmcast.extracts.layouts import PLAIN
from firmcast.extracts.plan import Load
from schemas.errors import UserError
from schemas.extract_settings import UNITS, ExtractSettings
from schemas.loads import ITEMS
from schemas.statements import AMOUNTS

# In powers of ten. A wrong unit moves all firms alike, give or take their real change: up to five times.
LEEWAY = 0.7
JUMP = 3 - LEEWAY
ALL_ITEMS = "amounts"
# One new firm can grow a thousandfold, and one item of a few firms can; these many at once do not.
FEWEST_FIRMS, FEWEST_FOR_ONE_ITEM, MANY_FIRMS = 3, 5, 20


def refuse_unit_jumps(amounts: pl.DataFrame, checked: list[int], loads: dict[int, Load]) -> None:
    """Refuse a load in which most firms' amounts jump about a thousandfold, between years or loads.

    `amounts` has the stored rows of a sample of firms, from every load in force.
    """
    sizes = (
        amounts.unpivot(ITEMS, index=["load_id", "firm_id", "year"], variable_name="item")
        .filter(pl.col("value") != 0)
        .select(pl.exclude("value"), size=pl.col("value").abs().log10())
        .sort("year", "load_id")
    )
    firms = dict(amounts.group_by("load_id").agg(pl.col("firm_id").n_unique()).iter_rows())
    for load_id in checked:
        load = loads[load_id]
        if load.options.allow_jumps or firms.get(load_id, 0) < FEWEST_FIRMS:
            continue
        own = sizes.filter(load_id=load_id)
        before = pl.col("load_id", "year", "size").shift().over("firm_id", "item").name.suffix("_other")
        if jump := _jump(own.with_columns(before)):
            raise UserError(_between_years(load, jump))
        allowed = [other for other in checked if other == load_id or loads[other].options.allow_jumps]
        others = sizes.filter(~pl.col("load_id").is_in(allowed)).unique(
            ["firm_id", "item", "year"], keep="last"
        )
        nearest = own.join_asof(
            others.sort("year"),
            on="year",
            by=["firm_id", "item"],
            strategy="nearest",
            suffix="_other",
            coalesce=False,
            check_sortedness=False,
        )
        if jump := _jump(nearest):
            other = loads[jump["load_id_other"]]
            raise UserError(_between_loads(load, other, jump, stored=other.load_id not in checked))


def _jump(pairs: pl.DataFrame) -> dict[str, Any] | None:
    """The clearest case of a year and an item, or all items together, in which most firms jump one way."""
    ratios = pairs.drop_nulls("size_other").with_columns(power=pl.col("size") - pl.col("size_other"))
    whole_firm = ratios.group_by("firm_id", "year").agg(
        pl.col("power").median(), pl.col("year_other", "load_id_other").max(), item=pl.lit(ALL_ITEMS)
    )
    power, whole = pl.col("power"), pl.col("item") == ALL_ITEMS
    jumped = (power.abs() >= JUMP) & ((power - power.median()).abs() <= LEEWAY)
    # An export's first year can hold only a few firms, and those can all be start-ups.
    fewest = min(MANY_FIRMS, ratios["firm_id"].n_unique() // 4 + 1)
    found = (
        pl.concat([whole_firm, ratios.select(whole_firm.columns)])
        .group_by("year", "item")
        .agg(
            pl.col("year_other", "load_id_other").filter(jumped).mode().max(),
            power=power.median(),
            jumped=jumped.sum(),
            firms=pl.len(),
        )
        .filter(
            pl.col("jumped") > pl.col("firms") / 2,
            pl.col("jumped") >= pl.when(whole).then(FEWEST_FIRMS).otherwise(FEWEST_FOR_ONE_ITEM),
            pl.col("jumped") >= fewest,
        )
        .sort(whole, "jumped", "year", "item", descending=True)
    )
    return found.row(0, named=True) if found.height else None


def _factor(jump: dict[str, Any]) -> int:
    power = abs(jump["power"])
    usual = 3 * round(power / 3)
    return int(10 ** (usual if abs(power - usual) <= LEEWAY else round(power)))


def _finding(load: Load, jump: dict[str, Any]) -> str:
    what = "the amounts" if jump["item"] == ALL_ITEMS else f"the values of {jump['item']}"
    change = f"{_factor(jump):,} times {'larger' if jump['power'] > 0 else 'smaller'}"
    return (
        f"{load.file}: for {jump['jumped']:,} of {jump['firms']:,} firms compared, {what} for {jump['year']} "
        f"are about {change} than for {jump['year_other']}"
    )


def _if_real(load: Load) -> str:
    return f"If the jump is real, {how_to_set(load.file, 'allow_jumps = true')}. Nothing was loaded."


def _between_years(load: Load, jump: dict[str, Any]) -> str:
    return (
        f"{_finding(load, jump)}, which looks like a change of unit within the file.\n"
        "Correct it there, or move the part in the larger unit to a file of its own and "
        f"{how_to_set('that file', f'unit = {_factor(jump)}')}.\n{_if_real(load)}"
    )


def _between_loads(load: Load, other: Load, jump: dict[str, Any], stored: bool) -> str:
    small, large = (other, load) if jump["power"] > 0 else (load, other)
    units = (small.options.unit or 1) * _factor(jump), (large.options.unit or 1) // _factor(jump)
    mends = [
        f"If {file.file} is in units of {unit:,}, {how_to_set(file.file, f'unit = {unit}')}."
        for file, unit in zip((small, large), units, strict=True)
        if jump["item"] == ALL_ITEMS and PLAIN.name in file.kind and unit in UNITS
    ] or [
        "Correct the figures or their header. The setting unit, under [extracts.files], declares one unit "
        "for all the amounts of a plain file."
    ]
    if stored:
        mends.append(
            f"If the earlier load of {other.file} is the wrong one, it must be in the folder to be read "
            f"again; or withdraw it with: firmcast forget {other.load_id}"
        )
    finding = f"{_finding(load, jump)} in {other.file}, which looks like a wrong unit."
    return "\n".join([finding, *mends, _if_real(load)])


def unmatched_ids(counts: pl.DataFrame, loads: dict[int, Load]) -> list[str]:
    """A warning on each load whose ids match almost none of the firms known before it."""
    fewer = pl.min_horizontal("firms", "known")
    strangers = counts.filter(fewer >= FEWEST_FIRMS, pl.col("matched") < fewer / 10)
    return [
        f"{loads[row['load_id']].file}: its ids match almost none of the known firms ({row['matched']:,} of "
        f'{row["firms"]:,}). They look like "{row["new_id"]}", and the known ones like "{row["known_id"]}". '
        "If these are the same firms, their histories are now split: correct the ids, and run: "
        f"firmcast forget {row['load_id']}"
        for row in strangers.iter_rows(named=True)
    ]


def emptied_columns(filled: pl.DataFrame) -> list[str]:
    """A warning on each year in which amounts that most firms had the year before are all but empty."""
    warnings = []
    for last, this in pairwise(filled.iter_rows(named=True)):
        lost = [
            name for name in AMOUNTS if last[name] >= last["firms"] / 2 and this[name] <= this["firms"] / 20
        ]
        if lost:
            warnings.append(
                f"Filled for {last['year']} but empty for {this['year']}: {', '.join(lost)}. Check "
                "that the export has those columns, and whether their headers changed."
            )
    return warnings


def future_years(file: str, filings: pl.DataFrame) -> list[str]:
    years = filings["year"].filter(filings["year"] > date.today().year)
    if years.is_empty():
        return []
    listed = ", ".join(map(str, years.unique().sort()[:5]))
    return [f"{file}: {len(years):,} of its statements are for years yet to come: {listed}."]


def idle_patterns(names: list[str], settings: ExtractSettings) -> list[str]:
    """A mistyped pattern would leave a file's unit undeclared."""
    return [
        f'No file in the folder matches "{pattern}" under [extracts.files], so its settings were not used.'
        for pattern in settings.files
        if not any(matches(name, pattern) for name in names)
    ]
