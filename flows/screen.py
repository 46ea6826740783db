"""What commands show in a terminal. Users' text is never read as markup."""

import logging
import shlex
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.console import Console
from rich.status import Status
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import polars as pl

    from flows.retrain import RunSummary

console = Console(markup=False, highlight=False, emoji=False)


class _Progress(logging.Handler):
    """In a terminal, steps replace each other on one line; in a log file, each has its own."""

    def __init__(self, status: Status) -> None:
        super().__init__()
        self.status = status

    def emit(self, record: logging.LogRecord) -> None:
        text = Text(record.getMessage())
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


def show_lines(lines: Iterable[str]) -> None:
    for line in lines:
        console.print(line, soft_wrap=True)


def show_run(run: RunSummary) -> None:
    where = f"--warehouse {shlex.quote(str(run.warehouse))}"
    if run.label:
        console.print(run.label, style="bold")
    show_lines(run.load.lines(brief=True))
    later = [f"{year} has only {count:,}" for year, count in run.filings.items() if year > run.origin]
    unused = f"; {', '.join(later)}" if later and not run.why_draft else ""
    show_lines([f"Origin year {run.origin} ({run.filings[run.origin]:,} firms filed{unused}).", ""])
    if "accuracy" in run.tables:
        console.print(_side_by_side(run))
        show_lines(["MAE is in points; ratio is MAE over last_year's; * is published.", ""])
    show_lines(f"Note: {note}" for note in run.notes)
    what = ", ".join(f"{target} by {method}" for target, method in run.published.items())
    if run.why_draft:
        query = f"from forecast_history where run_id = {run.run_id} order by forecast desc limit 20"
        show_lines(
            [
                f"Run {run.run_id} ({what}) is a draft, because {run.why_draft}.",
                f"Publish it: firmcast promote {run.run_id} {where}",
            ]
        )
    else:
        query = "from forecasts order by forecast desc limit 20"
        console.print(f"Run {run.run_id} is published: {what}.", style="bold", soft_wrap=True)
    if list(run.published) == ["failure"]:
        query = "from failure_risk order by probability desc nulls last limit 20"
    show_lines([f'Try next: firmcast sql "{query}" {where}'])


def _side_by_side(run: RunSummary) -> Table:
    return _ranking(run.tables["accuracy"], run.published)


def _ranking(accuracy: pl.DataFrame, published: dict[str, str]) -> Table:
    targets = accuracy["target"].unique(maintain_order=True).to_list()
    table = Table("method", box=None, pad_edge=False, padding=(0, 0, 0, 1))
    for target in targets:
        table.add_column(f"{target.upper()} MAE", justify="right")
        table.add_column("ratio", justify="right")
    scores = {(row["method"], row["target"]): row for row in accuracy.iter_rows(named=True)}
    for method in accuracy["method"].unique(maintain_order=True):
        rows = (scores.get((method, target), {}) for target in targets)
        cells = (row.get(name) for row in rows for name in ("mae", "mae_vs_last_year"))
        mark = "*" if method in map(published.get, targets) else ""
        table.add_row(method + mark, *("" if cell is None else f"{cell:.3f}" for cell in cells))
    return table
