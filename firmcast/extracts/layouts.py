"""Suppliers' layouts, as data: which headers a table needs, and which of our columns each one is."""

from dataclasses import dataclass
from typing import Literal

from schemas.loads import DETAILS, ITEMS

# Among a layout's needs, these stand for any column of the kind.
AMOUNT, PERIOD = "amount", "period"


@dataclass(frozen=True)
class Layout:
    name: str
    kind: Literal["statements", "traffic", "ratings"]
    # Where two headers are the same column, the first listed is read. None: known, and not loaded.
    headers: dict[str, str | None]
    # The table has at least one column from each group.
    needs: tuple[tuple[str, ...], ...]
    # The column that the file's path gives, if the table has none.
    from_name: str | None = None
    # What 1 stands for, if the supplier fixes it.
    unit: int | None = None
    # The figures are monthly estimates even when dated daily, so a month's are averaged and not summed.
    estimates: bool = False
    # The table has one of these very headers: mapped ones alone would not say whose rules apply.
    signs: tuple[str, ...] = ()


def _ours(*columns: str) -> dict[str, str | None]:
    return {column: column for column in columns}


# The lines of Russian statements: the code, SPARK's name, and our column.
LINES = (
    (2110, "Выручка", "revenue"),
    (2120, "Себестоимость продаж", "cost_of_sales"),
    (2200, "Прибыль (убыток) от продажи", "operating_profit"),
    (2330, "Проценты к уплате", "interest_expense"),
    (2300, "Прибыль (убыток) до налогообложения", "pretax_profit"),
    (2400, "Чистая прибыль (убыток)", "net_profit"),
    (1600, "Активы всего", "total_assets"),
    (1150, "Основные средства", "fixed_assets"),
    (1200, "Оборотные активы", "current_assets"),
    (1210, "Запасы", "inventory"),
    (1230, "Дебиторская задолженность", "receivables"),
    (1250, "Денежные средства и денежные эквиваленты", "cash"),
    (1300, "Капитал и резервы", "equity"),
    (1370, "Нераспределенная прибыль (непокрытый убыток)", "retained_earnings"),
    (1400, "Долгосрочные обязательства", "long_term_liabilities"),
    (1410, "Заёмные средства (долгосрочные)", "long_term_debt"),
    (1500, "Краткосрочные обязательства", "current_liabilities"),
    (1510, "Заёмные средства (краткосрочные)", "short_term_debt"),
    (1520, "Кредиторская задолженность", "payables"),
    (4100, "Сальдо денежных потоков от текущих операций", "operating_cash_flow"),
)

PLAIN = Layout(
    "plain statements",
    "statements",
    _ours("firm_id", "year", "website", *DETAILS, *ITEMS),
    (("firm_id",), ("year",), (AMOUNT,)),
)

SPARK = Layout(
    "SPARK",
    "statements",
    {
        "№": "number",
        "Код налогоплательщика": "firm_id",
        "Наименование": "name",
        "Сайт в сети Интернет": "website",
        "Дата регистрации": "founded_year",
        "Код основного вида деятельности": "industry",
        "Коды всех видов деятельности": "industry_codes",
        "Вид деятельности/отрасль": "industry_label",
        "Организационно-правовая форма": "legal_form",
        "Важная информация": "notices",
        "Статус": "status",
        **dict.fromkeys(("Регистрационный номер", "Возраст компании, лет", "Дата ликвидации")),
        **_ours("website", *DETAILS),
    },
    (("firm_id",), ("number", PERIOD)),
)
SPARK_LINES = {name: item for _, name, item in LINES} | {item: item for item in ITEMS}
SPARK_SCALES = {"тыс": 10**3, "thousand": 10**3, "млн": 10**6, "mln": 10**6, "million": 10**6, "млрд": 10**9}
SPARK_CURRENCY = "RUB"
SPARK_QUERY_SHEET = "Условия запроса"
BANKRUPTCY_NOTICES = ("Банкротство (", "признано несостоятельным", "(банкротстве) введено")
BANKRUPT_STATUS = "В состоянии банкротства"

# From this year, the simplified form has receivables in line 1240.
SIMPLIFIED_FROM, SIMPLIFIED_RECEIVABLES = 2025, "simplified_receivables"
RFSD = Layout(
    "RFSD",
    "statements",
    {
        "inn": "firm_id",
        "okved": "industry",
        "creation_date": "founded_year",
        **{f"line_{code}": item for code, _, item in LINES},
        "line_1240": SIMPLIFIED_RECEIVABLES,
        **_ours("year", "imputed", "outlier", "simplified"),
        **dict.fromkeys(("dissolution_date", "eligible", "filed", "financial")),
    },
    (("firm_id",), ("line",), ("year",)),
    from_name="year",
    unit=1000,
    signs=("inn",),
)
RFSD_FLAGS = {"imputed": "imputed from later filings", "outlier": "marked as an outlier"}

SEMRUSH_METRIC = "Organic Traffic"

# A table is read by the first layout that it fits.
LAYOUTS = (
    PLAIN,
    RFSD,
    Layout(
        "plain traffic",
        "traffic",
        _ours("website", "firm_id", "date", "year", "month", "visits"),
        (("website", "firm_id"), ("date", "year"), ("visits",)),
    ),
    Layout(
        "plain ratings",
        "ratings",
        _ours("firm_id", "date", "broker", "rating"),
        (("firm_id",), ("date",), ("broker",), ("rating",)),
    ),
    SPARK,
    Layout(
        "SE Ranking",
        "traffic",
        {"traffic_sum": "visits", **_ours("year", "month")},
        (("year",), ("month",), ("visits",)),
        signs=("traffic_sum",),
        from_name="website",
    ),
    Layout(
        "Semrush history",
        "traffic",
        {"Domain": "website", "Date": "date", SEMRUSH_METRIC: "visits"},
        (("date",), ("visits",)),
        signs=(SEMRUSH_METRIC,),
        from_name="website",
        estimates=True,
    ),
    Layout(
        "Semrush trend",
        "traffic",
        {"Target": "website", "Metric": "metric"},
        (("website",), ("metric",), (PERIOD,)),
        estimates=True,
    ),
    Layout(
        "Ahrefs",
        "traffic",
        {"Date": "date", "Avg. organic traffic": "visits"},
        (("date",), ("visits",)),
        signs=("Avg. organic traffic",),
        from_name="website",
        estimates=True,
    ),
    Layout(
        "Yandex Metrica",
        "traffic",
        {"Дата визита": "date", "Дата": "date", "Период": "date", "Визиты": "visits"},
        (("date",), ("visits",)),
        signs=("Визиты", "Дата визита"),
        from_name="website",
    ),
    Layout(
        "Yahoo ratings",
        "ratings",
        {"GradeDate": "date", "Firm": "broker", "ToGrade": "rating"},
        (("date",), ("broker",), ("rating",)),
        signs=("GradeDate", "ToGrade"),
        from_name="firm_id",
    ),
)

TOTALS = ("Total", "Итого", "Всего", "Итого и средние")

RATING_WORDS = {
    "buy": "buy, strong buy, outperform, market outperform, sector outperform, overweight, accumulate, add, "
    "positive, 买入, 增持, 推荐, 强烈推荐, 谨慎推荐, 跑赢行业, 优于大市, "
    "покупать, покупка, накапливать, лучше рынка, выше рынка",
    "keep": "keep, hold, neutral, market perform, sector perform, peer perform, equal weight, sector weight, "
    "in line, 中性, 持有, 观望, 同步大市, держать, нейтрально, по рынку, на уровне рынка",
    "sell": "sell, strong sell, underperform, market underperform, sector underperform, underweight, reduce, "
    "negative, 卖出, 减持, 回避, 跑输行业, 弱于大市, продавать, продажа, сокращать, хуже рынка, ниже рынка",
}
