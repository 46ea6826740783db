import polars as pl
import pytest

from firmcast.studies.hypotheses import model_over, more_accurate, positive_effects


@pytest.mark.parametrize(
    ("terms", "verdict"),
    [
        ([(1, 0.001), (1, 0.049)], "confirmed"),
        ([(1, 0.001), (1, 0.07)], "partly confirmed"),
        ([(1, 0.001), (1, 0.2)], "not confirmed"),
        ([(1, 0.001), (-1, 0.001)], "not confirmed"),
        ([(1, 0.001)], "not testable"),
    ],
)
def test_a_claim_on_coefficients_rests_on_the_weakest(terms, verdict):
    rows = [(3, name, *term) for name, term in zip("ab", terms, strict=False)]
    coefficients = pl.DataFrame(rows, ["model", "variable", "estimate", "p_value"], orient="row")
    assert positive_effects(coefficients, 3, ["a", "b"]).verdict == verdict


@pytest.mark.parametrize(
    ("tests", "verdict"),
    [
        ([(-1, -1, 0.01), (-1, -1, 0.04)], "confirmed"),
        ([(-1, -1, 0.01), (1, 1, 0.01)], "partly confirmed"),
        ([(-1, -1, 0.07), (-1, -1, 0.07)], "partly confirmed"),
        ([(-1, -1, 0.3), (1, 1, 0.001)], "not confirmed"),
        # A small p counts only if the mean and the ranks agree on the direction.
        ([(-1, 1, 0.001), (1, -1, 0.001)], "not confirmed"),
        ([], "not testable"),
    ],
)
def test_a_claim_on_accuracy_is_confirmed_only_for_all_methods(tests, verdict):
    rows = [(2, name, 1, name, *test) for name, test in zip("ab", tests, strict=False)]
    names = [
        "model",
        "method",
        "against_model",
        "against_method",
        "mae_difference",
        "rank_biserial",
        "wilcoxon_p",
    ]
    assert more_accurate(pl.DataFrame(rows, names, orient="row"), model_over(2, 1, "ab")).verdict == verdict
