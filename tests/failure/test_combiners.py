"""The combining methods, against examples worked by hand."""

from itertools import product

import numpy as np
import polars as pl
import pytest

from firmcast.failure import equal_weights, neural_combiner, rough_dempster, soft_set
from firmcast.failure.rough_dempster import dempster, dependency, significance
from firmcast.failure.votes import Combiner, weighted_vote
from tests.failure.panels import training_of

F, H, NONE = 1, -1, 0


def voted(votes, **more):
    columns = zip(("expert", "logit", "svm"), zip(*votes, strict=True), strict=True)
    calls = {
        f"{name}_flagged": pl.Series(
            [None if vote == NONE else bool(vote == F) for vote in column], dtype=pl.Boolean
        )
        for name, column in columns
    }
    return calls | {"logit": [0.5] * len(votes)} | more


def test_weights_are_mean_accuracies_over_folds_scaled_to_one():
    failed = np.array([True, False, True, False, True, False])
    votes = np.array([[F, F, H], [H, F, H], [F, F, F], [NONE, H, H], [H, F, H], [NONE, H, F]])
    first = np.arange(6) < 2
    # expert: 2/2 and 1/2 of its votes; logit: 1/2 and 4/4; svm: 1/2 and 2/4. Means: 0.75, 0.75, 0.5.
    assert soft_set.accuracy_weights(votes, failed, [first, ~first]) == pytest.approx([0.375, 0.375, 0.25])


def test_a_voter_with_no_record_gets_the_mean_weight():
    votes = np.array([[NONE, F, F], [NONE, H, F]])
    weights = soft_set.accuracy_weights(votes, np.array([True, False]), [np.array([True, True])])
    assert weights == pytest.approx(np.array([0.75, 1, 0.5]) / 2.25)


def test_the_soft_set_table_with_abstentions():
    table = [[F, H, H], [F, H, F], [NONE, F, H], [NONE, H, F], [NONE, NONE, NONE]]
    combiner = Combiner(lambda votes: weighted_vote(votes, np.array([0.4, 0.35, 0.25])))
    made = combiner.details(pl.DataFrame(voted(table)))
    assert made["forecast"].to_list() == pytest.approx([0.4, 0.65, 0.35 / 0.6, 0.25 / 0.6, 0.5], abs=1e-6)
    assert made["flagged"].to_list() == [False, True, True, False, False]


def test_equal_weights_is_the_majority_and_ranks_equal_votes_by_logit():
    rows = voted([[F, F, H], [F, F, H], [NONE, F, H], [F, H, H]], logit=[0.6, 0.9, 0.99, 0.4])
    made = equal_weights.fit(training_of(**rows)).details(pl.DataFrame(rows))
    assert made["flagged"].to_list() == [True, True, False, False]
    assert made["forecast"].rank().to_list() == [3, 4, 2, 1]


def test_rough_set_significance():
    votes = np.array([[F, F, F], [F, H, F], [H, F, F], [H, H, F], [H, H, H], [H, H, H]])
    failed = np.array([True, True, False, False, False, True])
    # The last two rows contradict each other, so the positive region is rows 1-4. Without expert,
    # rows 1 and 3 merge, as do 2 and 4: none is left. Without logit all four stay. Without svm, row 4
    # joins the last two.
    assert dependency(votes, failed) == pytest.approx(4 / 6)
    assert significance(votes, failed) == pytest.approx([4 / 6, 0, 1 / 6])


def test_dempsters_rule():
    # Conflict is 0.6 x 0.5 = 0.3, which leaves 0.6 x 0.5, 0.4 x 0.5 and 0.4 x 0.5, each over 0.7.
    combined = dempster(np.array([0.6, 0, 0.4]), np.array([0, 0.5, 0.5]))
    assert combined == pytest.approx([3 / 7, 2 / 7, 2 / 7])
    assert dempster(np.array([0.6, 0, 0.4]), np.array([0.5, 0, 0.5])) == pytest.approx([0.8, 0, 0.2])


def test_total_conflict_leaves_no_belief_either_way():
    assert dempster(np.array([1.0, 0, 0]), np.array([0, 1.0, 0])).tolist() == [0, 0, 1]


def test_with_no_significant_voter_the_weights_are_equal():
    rows = voted([[F, F, H], [F, F, H]], outcome=[True, False])
    made = rough_dempster.fit(training_of(**rows)).details(pl.DataFrame(rows))
    # Two votes of 1/3 give 5/9 to failure; against the third: failure 10/22, health 4/22, either 8/22.
    assert made["forecast"][0] == pytest.approx(14 / 22, abs=1e-6)


def test_back_propagation_matches_numerical_gradients():
    rng = np.random.default_rng(0)
    weights = [rng.normal(size=(1, *shape)) for shape in ((4, 5), (5, 1), (1, 1))]
    votes, failed, total = rng.integers(-1, 2, (6, 3)), np.arange(6.0), np.full(6, 7.0)

    def loss():
        margin = neural_combiner.forward(weights, votes)[1].ravel()
        return (total * np.logaddexp(0, margin) - failed * margin).sum() / total.sum()

    for layer, slopes in zip(weights, neural_combiner.gradients(weights, votes, failed, total), strict=True):
        for place in np.ndindex(layer.shape):
            before = loss()
            layer[place] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slopes[place], abs=1e-5)


def test_the_network_learns_what_no_weighted_vote_can():
    votes = list(product((F, H), repeat=3)) * 10
    rows = voted(votes, outcome=[expert != logit for expert, logit, _ in votes])
    made = neural_combiner.fit(training_of(**rows)).details(pl.DataFrame(rows))
    assert made["flagged"].to_list() == rows["outcome"]
