"""What a run did, in the words that the screen and the Prefect UI share."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from firmcast.extracts.summary import LoadSummary


@dataclass(frozen=True)
class RunSummary:
    warehouse: Path
    run_id: int
    # Why the run was stored without becoming current; None if it was published.
    why_draft: str | None
    label: str | None
    load: LoadSummary
    origin: int
    is_as_of: bool
    filings: dict[int, int]
    published: dict[str, str]
    notes: list[str]
    # The run's rows of the views of these names. Either may be empty.
    accuracy: pl.DataFrame
    failure_accuracy: pl.DataFrame
    # Where the report is, or why there is none.
    report: str

    def origin_line(self) -> str:
        later = [f"{year} has only {count:,}" for year, count in self.filings.items() if year > self.origin]
        unused = f"; {', '.join(later)}" if later and not self.is_as_of else ""
        return f"Origin year {self.origin} ({self.filings[self.origin]:,} firms filed{unused})."

    def outcome_lines(self) -> list[str]:
        """Whether the run is published, and what to do next."""
        where = f"--warehouse {shlex.quote(str(self.warehouse))}"
        what = ", ".join(f"{target} by {method}" for target, method in self.published.items())
        if list(self.published) == ["failure"]:
            view, history, order = "failure_risk", "failure_risk_history", "risk_rank, horizon"
        else:
            view, history, order = "forecasts", "forecast_history", "forecast desc"
        if self.why_draft:
            view = f"{history} where run_id = {self.run_id}"
            outcome = [
                f"Run {self.run_id} ({what}) is a draft, because {self.why_draft}.",
                f"Publish it: firmcast promote {self.run_id} {where}",
            ]
        else:
            outcome = [f"Run {self.run_id} is published: {what}."]
        return [*outcome, self.report, f'Try: firmcast sql "from {view} order by {order} limit 20" {where}']
