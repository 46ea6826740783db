"""Everything in a warehouse: the stored tables, and the views that users query."""

from schemas import failure, loads, results, scorecard, statements, studies

STORED = (*loads.STORED, *results.STORED, *failure.STORED, *studies.STORED)
BULKY = (*results.BULKY, *failure.BULKY)
VIEWS = (
    statements.FIRMS,
    statements.STATEMENTS,
    statements.TRAFFIC,
    statements.RATINGS,
    *loads.VIEWS,
    *results.VIEWS,
    *scorecard.VIEWS,
    *failure.VIEWS,
    *studies.VIEWS,
)
