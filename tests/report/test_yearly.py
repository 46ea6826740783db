import html
import re
import time
from dataclasses import replace

import polars as pl
import pytest

from firmcast.report.facts import Facts
from firmcast.report.yearly import report_html
from flows.sql import run_query
from schemas.errors import UserError
from tasks.report import write_report
from tests.browsing import browser_page
from tests.running import AWKWARD_NAMES, ROOT, load, query, run, statements, write_folder
from warehouse.connection import reading
from warehouse.report import read_report_frames

METHODS = ["blend", "boosted"]


@pytest.fixture(scope="module")
def warehouse(tmp_path_factory):
    """Two yearly runs. The first awkward firm's loss makes it a mover."""
    folder, rows = tmp_path_factory.mktemp("report"), statements(150)
    slump = (pl.col("name") == AWKWARD_NAMES[0]) & (pl.col("year") == 2025)
    rows = rows.with_columns(
        net_profit=pl.when(slump).then(-9e11).otherwise("net_profit"),
        total_assets=pl.when(slump).then(1e12).otherwise("total_assets"),
    )
    write_folder(folder / "a", rows.filter(pl.col("year") < 2025), settings="label = 'Synthetic <i>data</i>'")
    run(folder / "a", folder / "firms.duckdb", methods=METHODS, backtest_years=0, targets=["roa", "failure"])
    run(
        write_folder(folder / "b", rows.filter(year=2025)),
        folder / "firms.duckdb",
        methods=METHODS,
        backtest_years=1,
    )
    return folder / "firms.duckdb"


@pytest.fixture(scope="module")
def report(warehouse):
    write_report(warehouse, warehouse.with_name("report.html"))
    return warehouse.with_name("report.html")


def words(page):
    return html.unescape(re.sub(r"<[^>]*>", " ", page.read_text()))


def test_the_figures_are_those_of_the_views(warehouse, report):
    def value(text):
        return query(warehouse, f"SELECT {text}")[0][0]

    blend = "FROM accuracy WHERE target = 'roa' AND method = 'blend'"
    late = value("count(*) FROM (SELECT 1 FROM statements GROUP BY firm_id HAVING max(year) = 2024)")
    expected = [
        "Synthetic <i>data</i>",
        f"forecast at {value("median(forecast) FROM forecasts WHERE target = 'roa'"):.1f}% for 2026",
        f"missed by {value(f'mae {blend}'):.2f} points",
        f"it held {value(f'coverage_80 {blend}'):.1%} for ROA",
        f"AUC was {value("auc FROM failure_accuracy WHERE horizon = 2 AND method = 'boosted'"):.3f}",
        value("firm_id FROM failure_risk WHERE horizon = 2 AND risk_rank = 1"),
        f"{late} firms filed",
        "Against run 1, which forecast 2025",
        "The track record",
        f"Of {value('count(*) FROM statements'):,} rows read",
        AWKWARD_NAMES[0],
    ]
    assert [text for text in expected if text not in words(report)] == []


def test_every_recipe_in_the_docs_gives_rows(warehouse, capfd):
    recipes = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/sql.md").read_text(), re.DOTALL)
    assert len(recipes) >= 10
    for recipe in recipes:
        run_query(recipe, warehouse, as_csv=True, out=None)
        assert len(capfd.readouterr().out.splitlines()) > 1, recipe


def test_the_look_up_in_a_browser(warehouse, report):
    from playwright.sync_api import expect

    with browser_page() as page:
        page.goto(report.as_uri())
        card = page.locator("#firm")
        for name in AWKWARD_NAMES:
            page.fill("#search", name.upper())
            expect(card.locator("h3")).to_contain_text(name)
        [(firm, forecast, low)] = query(
            warehouse,
            "SELECT firm_id, forecast, low_80 FROM forecasts WHERE name = ? AND target = 'roa'",
            name,
        )
        [(driver,)] = query(
            warehouse,
            "SELECT arg_max(driver, abs(contribution)) FROM drivers "
            "WHERE firm_id = ? AND target = 'roa' AND driver != 'other'",
            firm,
        )
        for text in f"ROA 2026: {forecast:.1f}%", f"80% interval {low:.1f}", driver, "2019":
            expect(card).to_contain_text(text)

        [(gone, reason)] = query(
            warehouse, "SELECT firm_id, reason FROM skipped WHERE reason LIKE 'last%' LIMIT 1"
        )
        page.fill("#search", gone)
        expect(card).to_contain_text(f"No forecast: {reason}")
        page.fill("#search", "firm 1")
        page.locator("#found button").first.click()
        expect(card.locator("h3")).to_contain_text("Synthetic firm 1")
        page.fill("#search", "no such name")
        expect(page.locator("#found")).to_contain_text("No firm")
        (listed := page.locator("figure button").first).click()
        expect(card.locator("h3")).to_contain_text(listed.inner_text())
        assert (page.evaluate("window.hacked"), page.errors, page.outside) == (None, [], [])


@pytest.mark.parametrize(
    ("years", "options", "said"),
    [
        (1, {"methods": ["last_year"]}, "ROA has no backtest"),
        (7, {"targets": ["roe"]}, "gives no intervals"),
        (7, {"methods": ["altman_z"], "backtest_years": 1}, "most likely to fail"),
    ],
)
def test_a_run_with_less_to_show_still_has_a_report(tmp_path, years, options, said):
    rows = statements(120).filter(pl.col("year") > 2025 - years).drop("name", "industry")
    run(write_folder(tmp_path / "in", rows), warehouse := tmp_path / "firms.duckdb", **options)
    write_report(warehouse, tmp_path / "report.html")
    assert said in words(tmp_path / "report.html")
    assert not {"None", "nan"} & set(words(tmp_path / "report.html").split())


def test_what_cannot_be_reported_is_refused(warehouse, tmp_path):
    with pytest.raises(UserError, match="the warehouse itself"):
        write_report(warehouse, warehouse)
    load(write_folder(tmp_path / "in", statements()), tmp_path / "loaded.duckdb")
    with pytest.raises(UserError, match="no published run"):
        write_report(tmp_path / "loaded.duckdb", tmp_path / "report.html")


def test_a_private_warehouse_has_a_private_report(warehouse, tmp_path):
    warehouse.chmod(0o600)
    write_report(warehouse, tmp_path / "report.html")
    assert (tmp_path / "report.html").stat().st_mode & 0o777 == 0o600


@pytest.mark.slow
def test_the_page_stays_quick_at_200_000_firms(warehouse, tmp_path):
    import numpy as np
    import polars.selectors as cs
    from playwright.sync_api import expect

    def multiplied(rows):
        """Each firm many times over, with noise, so that the copies do not compress away."""
        rows = rows.join(pl.DataFrame({"copy": range(1334)}), how="cross")
        noise = pl.Series(np.random.default_rng(0).uniform(0.5, 1, rows.height))
        renamed = pl.concat_str("firm_id", "copy", separator="-")
        return rows.with_columns(cs.float() * noise, firm_id=renamed).drop("copy")

    with reading(warehouse) as db:
        frames = read_report_frames(db, None)
    large = {name: multiplied(rows) for name, rows in frames.items() if "firm_id" in rows.columns}
    facts = replace(Facts(**frames, is_draft=False), **large)
    assert facts.firms.height >= 200_000
    started = time.process_time()
    size = (tmp_path / "large.html").write_text(report_html(facts))
    written = time.process_time() - started
    with browser_page() as page:
        started = time.monotonic()
        page.goto((tmp_path / "large.html").as_uri())
        page.fill("#search", last := facts.firms["firm_id"][-1])
        expect(page.locator("#firm h3")).to_contain_text(last)
        found = time.monotonic() - started
    print(f"{size / 1e6:.0f} MB, written in {written:.1f} s of CPU, opened and searched in {found:.1f} s")
    assert size < 50e6 and found < 15
