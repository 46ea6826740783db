"""Every method for business failure."""

from collections.abc import Iterable
from dataclasses import replace

from firmcast.evaluation.fitting import with_members
from firmcast.failure import (
    altman_z,
    boosted,
    equal_weights,
    expert,
    last_year,
    logit,
    neural_combiner,
    rough_dempster,
    soft_set,
    svm,
)
from firmcast.failure.ratios import RATIOS
from firmcast.methods.protocol import Method

MEMBERS = ("expert", "logit", "svm")

DEFAULT = "boosted"
METHODS = {
    "boosted": Method(boosted.fit, boosted.VARIABLES, cost=2),
    "last_year": Method(last_year.fit, ("roa",)),
    "altman_z": Method(altman_z.fit, tuple(altman_z.TERMS)),
    "expert": Method(expert.fit, ("sell_share",)),
    "logit": Method(logit.fit, tuple(RATIOS), cost=2),
    "svm": Method(svm.fit, tuple(RATIOS), cost=20),
    "soft_set": Method(soft_set.fit, members=MEMBERS),
    "equal_weights": Method(equal_weights.fit, members=MEMBERS),
    "neural_combiner": Method(neural_combiner.fit, members=MEMBERS),
    "rough_dempster": Method(rough_dempster.fit, members=MEMBERS),
}


def seated(names: Iterable[str], is_rated: bool) -> dict[str, Method]:
    """The named methods with their members. With no ratings, altman_z takes the seat of expert."""
    seat = {} if is_rated else {"expert": "altman_z"}
    registry = {
        name: replace(method, members=tuple(seat.get(member, member) for member in method.members))
        for name, method in METHODS.items()
    }
    return with_members(names, registry)
