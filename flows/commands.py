"""What each command does, given its parsed arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


@contextmanager
def _in_prefect() -> Iterator[None]:
    """Wraps a flow's import and its call."""
    from flows.runtime import prepare_prefect
    from flows.screen import progress

    prepare_prefect()
    with progress():
        yield


def run(extracts: Path, warehouse: Path, **options: Any) -> None:
    from flows.screen import show_run

    with _in_prefect():
        from flows.retrain import retrain

        # The settings model checks the same values, with messages for people.
        summary = retrain.with_options(validate_parameters=False)(extracts, warehouse, **options)
    show_run(summary)


def load(extracts: Path, warehouse: Path, config: Path | None) -> None:
    from flows.screen import show_lines

    with _in_prefect():
        from flows.load import load

        summary = load(extracts, warehouse, config)
    show_lines(summary.lines())


def demo(folder: Path) -> None:
    from flows.demo import write_demo

    run(write_demo(folder), folder / "synthetic.duckdb")


def sql(query: str, warehouse: Path, as_csv: bool, out: Path | None) -> None:
    from flows.sql import run_query

    run_query(query, warehouse, as_csv, out)


def report(warehouse: Path, out: Path) -> None:
    from tasks.report import write_report

    write_report(warehouse, out)
    print(f"Wrote {out}")


def study(name: Any, warehouse: Path, **options: Any) -> None:
    from flows.screen import show_lines

    with _in_prefect():
        from flows.study import study

        lines = study.with_options(validate_parameters=False)(name, warehouse, **options)
    show_lines(lines)


def up(extracts: Path, warehouse: Path, port: int) -> None:
    from flows.up import up

    up(extracts, warehouse, port)


def promote(run_id: int, warehouse: Path) -> None:
    from schemas.settings import ComputeSettings
    from warehouse.atomic import turn, writing
    from warehouse.connection import reading
    from warehouse.runs import make_current

    with turn(warehouse, ComputeSettings().wait_minutes):
        with reading(warehouse):  # A mistyped path must not become a new warehouse.
            pass
        with writing(warehouse) as db:
            targets = make_current(db, run_id)
    print(f"Run {run_id} is now current for {', '.join(targets)}.")


def forget(load_id: int, warehouse: Path) -> None:
    from flows.load import forget
    from flows.screen import show_lines

    show_lines(forget(warehouse, load_id))
