"""The data behind the report's firm look-up.

It is packed in compressed parts, of which the browser opens only the one that holds the firm asked for,
so that the page stays quick for a national register.
"""

import base64
import gzip

import polars as pl
import polars.selectors as cs
from polars import col

from firmcast.report.facts import Facts

FIRMS_PER_PART = 1000
REASONS_PER_TARGET = 4


def packed_index(facts: Facts) -> str:
    return _pack({"firms": facts.firms.select("firm_id", "name")})


def packed_parts(facts: Facts) -> list[str]:
    """Tables whose column `firm` is a position in the index; part n has the nth thousand firms."""
    size = col("contribution").abs()
    named = facts.drivers.filter(col("driver") != "other", size > 0)
    tables = {
        "firms": facts.firms.select("firm_id", "industry"),
        "history": facts.history.sort("year"),
        "forecasts": facts.forecasts.sort("target").select(
            "firm_id",
            "target",
            "year",
            "forecast",
            "last_value",
            cs.starts_with("low_", "high_"),
            col("loss_probability") * 100,
        ),
        "skipped": facts.skipped.select("firm_id", "target", "reason").sort("target"),
        "drivers": named.sort(size, descending=True).group_by("firm_id", "target").head(REASONS_PER_TARGET),
        "risks": facts.risks.sort("horizon").select(
            "firm_id", "horizon", "status", "risk_rank", col("probability") * 100
        ),
    }
    positions = facts.firms.select("firm_id").with_row_index("firm")
    split = {}
    for name, table in tables.items():
        rows = table.join(positions, "firm_id", maintain_order="left").drop("firm_id")
        rows = rows.with_columns(cs.float().round(2 if name == "drivers" else 1))
        rows = rows.sort("firm", maintain_order=True).with_columns(part=col("firm") // FIRMS_PER_PART)
        split[name] = rows.partition_by("part", as_dict=True, include_key=False)
    return [
        _pack({name: parts[key] for name, parts in split.items() if key in parts}) for key in split["firms"]
    ]


def _pack(tables: dict[str, pl.DataFrame]) -> str:
    """{table: {column: [values]}} as JSON, in gzip, in base64: no name can then end the script around it."""
    columns = (f'"{name}":{rows.select(pl.all().implode()).write_ndjson()}' for name, rows in tables.items())
    content = gzip.compress(("{" + ",".join(columns) + "}").encode(), compresslevel=4, mtime=0)
    return base64.b64encode(content).decode()
