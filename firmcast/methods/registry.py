"""Every method for ROA and ROE."""

from firmcast.methods import last_year, mean_reversion
from firmcast.methods.protocol import Method
from schemas.features import BY_TARGET, PAPERS

# In the yearly run, the papers' methods get both papers' variables.
PAPERS_VARIABLES = ("last", *PAPERS, *BY_TARGET)

DEFAULT = "mean_reversion"
METHODS = {
    "last_year": Method(last_year.fit),
    "mean_reversion": Method(mean_reversion.fit),
}
