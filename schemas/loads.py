"""What each load stored, and the views that account for it."""

from schemas.statements import AMOUNTS, FIRM_ID, FIRMS, RATINGS, STATEMENTS, YEAR
from schemas.table import Column, Table

# Every stored amount. The order is part of the warehouse format, since `units` has one digit for each.
ITEMS = ("long_term_liabilities", *AMOUNTS)
DETAILS = tuple(FIRMS.names[1:])

LOAD_ID = Column("load_id", "INTEGER", "The load's number. A higher one restates a lower one.", required=True)
FILE = Column("file", "VARCHAR", "The file's path under the extracts folder.")
SHA256 = Column("sha256", "VARCHAR", "The SHA-256 of the file's content, by which a load is known.")
LOADED_AT = Column("loaded_at", "TIMESTAMP", "When the file was first loaded, in UTC.")
ROWS = Column("rows", "BIGINT", "The number of data rows in the file, loaded or not.")
EXCLUDED = Column("excluded", "BIGINT", "Rows left out by the extract settings industries and min_revenue.")
KIND = Column("kind", "VARCHAR", "The layouts found in the file.")
WITHDRAWN_AT = Column("withdrawn_at", "TIMESTAMP", "When `firmcast forget` withdrew the load, in UTC.")
SHEET = Column("sheet", "VARCHAR", "The sheet, if the file is a workbook.")
ROW = Column("row", "BIGINT", "The row's number, counted from 1 as a spreadsheet shows it.")
REASON = Column("reason", "VARCHAR", "Why the row was not loaded.")
RECORD = Column("record", "VARCHAR", "The row's filled cells in the columns that firmcast reads.")
VALUE = Column("value", "VARCHAR", "The cell at fault, if there is one.")
SITE = Column("site", "VARCHAR", "A website, in the form in which sites are compared.")

_VALUES = (
    *STATEMENTS.columns,
    Column("long_term_liabilities", "DOUBLE", "Long-term liabilities, which only feed total_liabilities."),
    Column("units", "VARCHAR", "For each amount, one digit: the power of ten in which its file gave it."),
)
_CHANGE = (
    FIRM_ID.optional().meaning("The firm; NULL for a website's visits."),
    YEAR.optional().meaning("The year described; NULL for a firm's details."),
    Column("item", "VARCHAR", "What was replaced: an amount, a firm's detail, visits or rating."),
    Column("old_value", "DOUBLE", "The number that was replaced."),
    Column("new_value", "DOUBLE", "The number that replaced it."),
)
_TEXT_CHANGE = (
    Column("old_text", "VARCHAR", "The name, industry or rating that was replaced."),
    Column("new_text", "VARCHAR", "The name, industry or rating that replaced it."),
    Column("about", "VARCHAR", "For visits, the month and site; for a rating, the day and broker."),
)

LOAD_FILES = Table(
    "loads",
    "One row per file loaded. A withdrawn load keeps its rows in every table, and the views leave them out.",
    (
        LOAD_ID,
        FILE,
        SHA256,
        LOADED_AT,
        ROWS,
        EXCLUDED,
        KIND,
        WITHDRAWN_AT,
        Column("changed_at", "TIMESTAMP", "When the load was last read, withdrawn or brought back, in UTC."),
        Column("options", "VARCHAR", "The extract settings under which the file was read, as JSON."),
        Column("from_name", "VARCHAR", "What the file's path gave that its content did not, as JSON."),
        Column("last_excluded", "INTEGER", "The latest year for which statements were excluded."),
    ),
)
SETTINGS_FILES = Table(
    "settings_files",
    "One row per version of firmcast.toml that a load saw.",
    (Column("number", "INTEGER", "Counts the versions."), Column("text", "VARCHAR", "The file's text.")),
)
STATEMENT_ROWS = Table(
    "statement_rows",
    "One row per load, firm and year with any amount.",
    (
        LOAD_ID,
        *_VALUES,
        Column("stands", "BOOLEAN", "Whether the load is in force and no other has this firm and year."),
    ),
)
MERGED_STATEMENTS = Table(
    "merged_statements",
    "One row per firm and year that several loads give, with the values that won.",
    _VALUES,
)
FIRM_ROWS = Table("firm_rows", "One row per load and firm.", (LOAD_ID, *FIRMS.columns))
FIRM_SITES = Table("firm_sites", "One row per load, firm and website.", (LOAD_ID, FIRM_ID, SITE))
TRAFFIC_MONTHS = Table(
    "traffic_months",
    "One row per load, month and either site or firm.",
    (
        LOAD_ID,
        SITE,
        FIRM_ID.optional(),
        Column("month", "DATE", "The month's first day."),
        Column("visits", "DOUBLE", "The month's visits."),
    ),
)
RATING_ROWS = Table("rating_rows", "One row per load and broker's call.", (LOAD_ID, *RATINGS.columns))
LINKED_ROWS = Table(
    "linked_rows",
    "One row per row of traffic or ratings. It shows in `rejects` while its site or firm is unknown.",
    (LOAD_ID, SHEET, ROW, SITE, FIRM_ID.optional(), RECORD),
)
REJECTED_ROWS = Table(
    "rejected_rows", "One row per bad row of a file.", (LOAD_ID, SHEET, ROW, REASON, VALUE, RECORD)
)
RESTATED_VALUES = Table(
    "restated_values", "One row per value that a load replaced.", (LOAD_ID, *_CHANGE, *_TEXT_CHANGE)
)

LOADS = Table(
    "loads",
    "One row per file loaded.",
    (
        LOAD_ID,
        FILE,
        SHA256,
        LOADED_AT,
        ROWS,
        Column("rejected", "BIGINT", "The number of its rows in `rejects`."),
        Column("restated", "BIGINT", "The number of earlier values that it replaced."),
        EXCLUDED,
        KIND,
        WITHDRAWN_AT,
    ),
)
REJECTS = Table(
    "rejects",
    "One row per data row that was not loaded. Traffic and ratings leave it once their firm is loaded.",
    (FILE, ROW, REASON, RECORD, VALUE, SHEET, LOAD_ID),
)
RESTATEMENTS = Table(
    "restatements",
    "One row per value that a later load replaced.",
    (*_CHANGE, FILE.meaning("The file that gave the new value."), *_TEXT_CHANGE, LOAD_ID),
)

# The tables that hold what a file said. The others are worked out from these.
CONTENT = (STATEMENT_ROWS, FIRM_ROWS, FIRM_SITES, TRAFFIC_MONTHS, RATING_ROWS, LINKED_ROWS, REJECTED_ROWS)
STORED: tuple[Table, ...] = (LOAD_FILES, SETTINGS_FILES, *CONTENT, MERGED_STATEMENTS, RESTATED_VALUES)
VIEWS: tuple[Table, ...] = (LOADS, REJECTS, RESTATEMENTS)
