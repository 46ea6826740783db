"""The reference pages of docs/, made from the schemas. `python -m schemas.reference` rewrites them."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args, get_origin

from schemas.catalog import VIEWS
from schemas.section import Section
from schemas.settings import Settings

DOCS = Path(__file__).parents[1] / "docs"
MADE = "<!-- Made from schemas/ by `python -m schemas.reference`. Edit the schemas, not this page. -->"

TABLES_INTRODUCTION = """\
Query these views, and not the schema `firmcast_store` behind them, which may change. Result views show the
current run of each target and carry its `run_id`. ROA and ROE are in per cent. Each description is also a
`COMMENT` in the warehouse. [sql.md](sql.md) has recipes."""

SETTINGS_INTRODUCTION = """\
Settings are optional. Each source overrides the one before it:

1. `firmcast.toml` in the extracts folder or, without one, the last such file that the warehouse saw (less
   its `[extracts]` part).
2. The file given by `--config`, for one command.
3. Flags, or the fields of a run form, for one run.

An unknown key is an error that suggests the nearest one.

```toml
label = "Retailers, SPARK export"
backtest_years = 5

[sample]
industries = ["47"]

[compute]
workers = 4
```"""


def tables_page() -> str:
    views = sorted(VIEWS, key=lambda view: view.name)
    lines = ["# Tables", "", MADE, "", TABLES_INTRODUCTION, ""]
    lines += [" · ".join(f"[{view.name}](#{view.name})" for view in views)]
    for view in views:
        lines += ["", f"## {view.name}", "", view.description]
        if view.name.endswith("_history"):
            continue
        lines += ["", _row("column", "type", "meaning"), "|---|---|---|"]
        lines += [_row(f"`{column.name}`", column.type, column.description) for column in view.columns]
    return "\n".join(lines) + "\n"


def settings_page() -> str:
    return "\n".join(["# Settings", "", MADE, "", SETTINGS_INTRODUCTION, *_section(Settings, "")]) + "\n"


def _section(model: type[Section], path: str) -> Iterator[str]:
    yield from ("", f"## `[{path}]`" if path else "## Top level", "", str(model.__doc__), "")
    yield from (_row("key", "default", "meaning"), "|---|---|---|")
    inner: dict[str, type[Section]] = {}
    for name, field in model.model_fields.items():
        kind: Any = field.annotation
        place = f"{path}.{name}".lstrip(".")
        if _is_section(kind):
            inner[place] = kind
            continue
        if get_origin(kind) is dict and _is_section(get_args(kind)[1]):
            inner[f'{place}."PATTERN"'] = get_args(kind)[1]
        default = field.get_default(call_default_factory=True)
        yield _row(f"`{name}`", "" if default is None else f"`{json.dumps(default)}`", str(field.description))
    for place, section in inner.items():
        yield from _section(section, place)


def _is_section(kind: object) -> bool:
    return isinstance(kind, type) and issubclass(kind, Section)


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


PAGES = {"tables.md": tables_page, "settings.md": settings_page}

if __name__ == "__main__":
    for file, page in PAGES.items():
        (DOCS / file).write_text(page(), encoding="utf-8")
