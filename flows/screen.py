"""What commands show in a terminal. Users' text is never read as markup."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.columns import Columns
from rich.console import Console
from rich.status import Status
from rich.table import Table
from rich.text import Text

from firmcast.extracts.summary import printable

if TYPE_CHECKING:
    from flows.summary import RunSummary

console = Console(markup=False, highlight=False, emoji=False)


class _Progress(logging.Handler):
    """In a terminal, steps replace each other on one line; in a log file, each has its own."""

    def __init__(self, status: Status) -> None:
        super().__init__()
        self.status = status

    def emit(self, record: logging.LogRecord) -> None:
        text = Text("\n".join(map(printable, self.format(record).split("\n"))))
        if self.status.console.is_terminal and record.levelno < logging.WARNING:
            self.status.update(text)
        else:
            self.status.console.print(text, soft_wrap=True)


@contextmanager
def progress() -> Iterator[None]:
    """Show the "firmcast" logger's messages on standard error."""
    log = logging.getLogger("firmcast")
    with Console(stderr=True).status("Starting") as status:
        log.setLevel(logging.INFO)
        log.propagate = False
        log.addHandler(handler := _Progress(status))
        try:
            yield
        finally:
            log.removeHandler(handler)


def show_lines(lines: Iterable[str], style: str | None = None) -> None:
    for line in lines:
        console.print(printable(line), style=style, soft_wrap=True)


def show_run(run: RunSummary) -> None:
    show_lines([run.label] if run.label else [], "bold")
    show_lines([*run.load.lines(brief=True), run.origin_line()])
    rankings = [ranking for ranking in (_errors(run), _failure(run)) if ranking]
    if rankings:
        console.print("", Columns([table for table, _ in rankings], padding=(0, 4)))
        show_lines([f"* is published; {'; '.join(key for _, key in rankings)}.", ""], "dim")
    show_lines(f"Note: {note}" for note in run.notes)
    outcome, *rest = run.outcome_lines()
    show_lines([outcome], "bold")
    show_lines(rest)


def _table(first: str, *numbers: str) -> Table:
    table = Table(first, box=None, pad_edge=False, padding=(0, 0, 0, 1))
    for name in numbers:
        table.add_column(name, justify="right")
    return table


def _add(table: Table, method: str, is_published: bool, numbers: Iterable[float | None]) -> None:
    cells = ("" if number is None else f"{number:.3f}" for number in numbers)
    table.add_row(method + "*" * is_published, *cells, style="bold" if is_published else None)


def _errors(run: RunSummary) -> tuple[Table, str] | None:
    if run.accuracy.is_empty():
        return None
    ranked = run.accuracy.sort("target", "mae", "method")
    targets = ranked["target"].unique(maintain_order=True).to_list()
    table = _table("method", *(name for target in targets for name in (f"{target.upper()} MAE", "ratio")))
    scores = {(row["method"], row["target"]): row for row in ranked.iter_rows(named=True)}
    for method in ranked["method"].unique(maintain_order=True):
        rows = (scores.get((method, target), {}) for target in targets)
        numbers = (row.get(name) for row in rows for name in ("mae", "mae_vs_last_year"))
        _add(table, method, method in map(run.published.get, targets), numbers)
    return table, "ratio is MAE over last_year's"


def _failure(run: RunSummary) -> tuple[Table, str] | None:
    from firmcast.report.facts import at_main_horizon, within

    rows = at_main_horizon(run.failure_accuracy)
    if rows.is_empty():
        return None
    table = _table("failure", "AUC")
    for row in rows.sort("auc", "method", descending=[True, False], nulls_last=True).iter_rows(named=True):
        _add(table, row["method"], row["method"] == run.published.get("failure"), [row["auc"]])
    return table, f"AUC is for failure {within(rows['horizon'][0])}"
