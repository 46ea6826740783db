"""What a run shows in the Prefect UI. Users' text stays text."""

import re
from collections.abc import Iterable

import polars as pl
import polars.selectors as cs
from prefect.artifacts import create_image_artifact, create_markdown_artifact, create_table_artifact

from firmcast.report import charts
from firmcast.report.facts import at_main_horizon, within
from firmcast.report.page import data_url, drawing

# An underscore inside a word, as in last_year, means nothing in Markdown.
_MARKUP = re.compile(r"[\\`*\[\]<>#|~&!$]|(?<![^\W_])_|_(?![^\W_])|^[-+=]|(?<=\d)[.)](?= |$)")


def as_text(text: str) -> str:
    """One line of Markdown that shows exactly this text."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def post_lines(key: str, title: str, lines: Iterable[str], label: str | None) -> None:
    items = "\n".join(f"- {as_text(line)}" for line in lines if line.strip())
    marked = f"**{as_text(label)}**\n\n" if label else ""
    create_markdown_artifact(f"{marked}{items}", key=key, description=_described(title, label))


def post_rankings(
    accuracy: pl.DataFrame, failure_accuracy: pl.DataFrame, published: dict[str, str], label: str | None
) -> None:
    """Each job's ranking of methods, as a table and a chart."""
    if accuracy.height:
        title = "Methods ranked by their error in the backtest"
        rows = accuracy.sort("target", "mae", "method")
        columns = ("target", "method", "mae", "mae_vs_last_year", "coverage_80", "n")
        _post_table("method-ranking", rows.select(columns), _described(title, label))
        with drawing(charts.WIDTH, charts.bars_height(rows["method"].n_unique())) as figure:
            charts.draw_errors(figure, rows, published)
            create_image_artifact(data_url(figure, "png"), "error-chart", _described(title, label))
    if (main := at_main_horizon(failure_accuracy.drop_nulls("auc"))).height:
        rows = failure_accuracy.sort("horizon", "auc", descending=[False, True], nulls_last=True)
        columns = ("horizon", "method", "auc", "top_decile_capture", "failures", "validation")
        _post_table(
            "failure-ranking", rows.select(columns), _described("Failure methods ranked by AUC", label)
        )
        with drawing(7, charts.bars_height(main.height)) as figure:
            charts.draw_auc(figure, main, published["failure"])
            title = f"AUC for failure {within(main['horizon'][0])}"
            create_image_artifact(data_url(figure, "png"), "auc-chart", _described(title, label))


def _post_table(key: str, rows: pl.DataFrame, description: str) -> None:
    create_table_artifact(rows.with_columns(cs.float().round(3).fill_nan(None)).to_dicts(), key, description)


def _described(title: str, label: str | None) -> str:
    return as_text(f"{title}. {label or ''}")
