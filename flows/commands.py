"""What each command does, given its parsed arguments."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any

from warehouse.connection import require_warehouse


def _call_flow(name: str, check: Callable[[], object], *arguments: Any, **options: Any) -> Any:
    """Run the flow `name` of the module flows.`name`. `check` finds cheap mistakes before Prefect loads."""
    from flows import runtime
    from flows.screen import progress

    has_server = bool(os.environ.get("PREFECT_API_URL"))
    if not has_server:
        runtime.start_temporary_server()
    runtime.silence_prefect()
    with progress():
        check()
        if has_server:
            runtime.require_server()
        flow = getattr(import_module(f"flows.{name}"), name)
        # The settings model checks the same values, with messages for people.
        return flow.with_options(validate_parameters=False)(*arguments, **options)


def run(extracts: Path, warehouse: Path, draft: bool = False, **options: Any) -> None:
    from flows.screen import show_run

    def check() -> None:
        from tasks.settings import run_settings

        run_settings(extracts, warehouse, **options)

    show_run(_call_flow("retrain", check, extracts, warehouse, draft=draft, **options))


def load(extracts: Path, warehouse: Path, config: Path | None) -> None:
    from flows.screen import show_lines

    def check() -> None:
        from tasks.settings import resolve_settings

        resolve_settings(extracts, warehouse, config)

    show_lines(_call_flow("load", check, extracts, warehouse, config).lines())


def demo(folder: Path, methods: list[str] | None) -> None:
    from flows.demo import write_demo

    run(write_demo(folder), folder / "synthetic.duckdb", methods=methods)


def sql(query: str, warehouse: Path, as_csv: bool, out: Path | None) -> None:
    from flows.sql import run_query

    run_query(query, warehouse, as_csv, out)


def report(warehouse: Path, out: Path) -> None:
    require_warehouse(warehouse)
    from tasks.report import write_report

    write_report(warehouse, out)
    print(f"Wrote {out}")


def study(name: str, warehouse: Path, **options: Any) -> None:
    from flows.screen import show_lines

    def check() -> None:
        from tasks.settings import resolve_settings

        require_warehouse(warehouse)
        resolve_settings(None, warehouse, options["config"], as_of=options["as_of"])

    show_lines(_call_flow("study", check, name, warehouse, **options))


def up(extracts: Path, warehouse: Path, port: int) -> None:
    from flows.up import up

    up(extracts, warehouse, port)


def promote(run_id: int, warehouse: Path) -> None:
    require_warehouse(warehouse)
    from tasks.promote import promote

    print(*promote(warehouse, run_id), sep="\n")


def forget(load_id: int, warehouse: Path, undo: bool) -> None:
    require_warehouse(warehouse)
    from flows.load import forget
    from flows.screen import show_lines

    show_lines(forget(warehouse, load_id, undo))
