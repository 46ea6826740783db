"""The study flow: redo one of the papers on the warehouse's firms."""

import shlex
from pathlib import Path
from typing import Literal

from prefect import flow

from flows.begin import begin_flow
from tasks.artifacts import post_lines
from tasks.compute import Sealed, computing
from tasks.files import replacing
from tasks.panel import read_panel
from tasks.settings import resolve_settings
from tasks.study import run_study, store_study
from warehouse.atomic import beside, turn
from warehouse.connection import require_warehouse


@flow(name="study", persist_result=False)
def study(
    name: Literal["retail", "hightech", "failure"],
    warehouse: Path,
    out: Path | None = None,
    methods: list[str] | None = None,
    as_of: int | None = None,
    config: Path | None = None,
) -> list[str]:
    """Redo a paper on the warehouse's firms: replace its rows in the study views, and write its page.

    Args:
        name: The paper.
        warehouse: The DuckDB file with the loaded statements.
        out: The HTML page to write; if empty, beside the warehouse.
        methods: The paper's methods to run; all if empty.
        as_of: Train on the years through this one, and test on the next. If empty, test on the last year.
        config: A settings file, laid over the last firmcast.toml that the warehouse saw.
    """
    begin_flow(warehouse=warehouse, out=out, config=config)
    require_warehouse(warehouse)
    # The settings' own `methods` name those of the yearly run.
    settings = resolve_settings(None, warehouse, config, methods=methods or [], as_of=as_of)
    out = out or beside(warehouse, f".{name}.html")
    with turn(warehouse, settings.compute.wait_minutes), replacing(out, warehouse) as page:
        panel = read_panel(warehouse)
        with computing(warehouse, settings.compute) as run:
            result = run_study(name, panel, settings, run)
        page.write_text(result.page.html(), encoding="utf-8")
        store_study(warehouse, name, Sealed(result))
    post_lines(f"study-{name}", result.page.title, result.lines, settings.label)
    query = f"from study_accuracy where study = '{name}'"
    return [
        *([settings.label] if settings.label else []),
        *result.lines,
        f"Wrote {out}",
        f'Try next: firmcast sql "{query}" --warehouse {shlex.quote(str(warehouse))}',
    ]
