"""What a study is, and what it gives."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from firmcast.jobs import Runner
from firmcast.panel import Panel
from firmcast.report.page import Page
from schemas.settings import Settings


@dataclass(frozen=True)
class StudyResult:
    # Rows for the stored tables of these names, without `study`.
    tables: dict[str, pl.DataFrame]
    page: Page
    # The summary for the terminal.
    lines: list[str]


# Takes the panel, its features through `origin`, and `origin`: the last year that the study may read.
# That is the year it tests on: the panel's origin year, or the year after `settings.as_of`.
type Study = Callable[[Panel, pl.DataFrame, int, Settings, Runner], StudyResult]
