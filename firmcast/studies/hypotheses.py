"""Verdicts on the papers' hypotheses, computed from the coefficients and the comparisons."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product

import polars as pl

SIGNIFICANT, MARGINAL = 0.05, 0.10

# A model and method that should forecast better, and those that it should beat.
type Pair = tuple[int, str, int, str]


@dataclass(frozen=True)
class Finding:
    verdict: str
    evidence: str


def untestable(why: str) -> Finding:
    return Finding("not testable", why)


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def positive_effects(coefficients: pl.DataFrame, model: int, variables: Sequence[str]) -> Finding:
    """That each of the variables raises the target. The weakest of them decides."""
    rows = coefficients.filter(model=model).drop_nulls("p_value")
    terms = {row["variable"]: row for row in rows.iter_rows(named=True)}
    if not terms:
        return untestable("The regression needs two years of outcomes to train on.")
    if absent := [name for name in variables if name not in terms]:
        return untestable(f"The regression has no {' or '.join(absent)}: the data cannot support it.")
    claimed = [terms[name] for name in variables]
    weakest = max(term["p_value"] if term["estimate"] > 0 else 1 for term in claimed)
    shown = (f"{term['variable']} {term['estimate']:+.2f} ({p_text(term['p_value'])})" for term in claimed)
    return Finding(_verdict(weakest, weakest), f"In model {model}: {', '.join(shown)}.")


def model_over(model: int, against: int, methods: Iterable[str]) -> list[Pair]:
    return [(model, method, against, method) for method in methods]


def methods_over(methods: Iterable[str], against: Iterable[str], models: Iterable[int]) -> list[Pair]:
    return [(model, one, model, other) for one, other, model in product(methods, against, models)]


def more_accurate(comparisons: pl.DataFrame, pairs: Sequence[Pair]) -> Finding:
    """That the first of each pair has a lower MAE, with the rank test leaning the same way."""
    key = ["model", "method", "against_model", "against_method"]
    tests = comparisons.rows_by_key(key, named=True, unique=True)
    made = {pair: tests[pair] for pair in pairs if pair in tests}
    if not made:
        return untestable("The methods that it compares did not run.")

    def p_values(sign: int) -> list[float]:
        return [
            test["wilcoxon_p"] if min(sign * test["mae_difference"], sign * test["rank_biserial"]) > 0 else 1
            for test in made.values()
        ]

    better, worse = p_values(-1), p_values(1)
    wins, marginal = sum(p < SIGNIFICANT for p in better), sum(SIGNIFICANT <= p < MARGINAL for p in better)
    changes = [test["mae_difference"] for test in made.values()]
    evidence = (
        f"Of {len(made)} comparison{'s' * (len(made) > 1)}: {wins} better at p < 0.05, {marginal} more at "
        f"p < 0.10, {sum(p < SIGNIFICANT for p in worse)} worse at p < 0.05. "
        f"MAE changes by {min(changes):+z.2f} to {max(changes):+z.2f}."
    )
    if min(better) < MARGINAL:
        model, method, against_model, against = list(made)[better.index(min(better))]
        other = f"model {against_model}" if method == against else against
        evidence += f" Strongest: {method} in model {model} over {other} ({p_text(min(better))})."
    return Finding(_verdict(min(better), max(better)), evidence)


def _verdict(strongest: float, weakest: float) -> str:
    return (
        "confirmed"
        if weakest < SIGNIFICANT
        else "partly confirmed"
        if strongest < MARGINAL
        else "not confirmed"
    )


def hypotheses_table(findings: Iterable[tuple[str, str, Finding]]) -> pl.DataFrame:
    """From each hypothesis's number, claim and finding."""
    rows = [(number, claim, finding.verdict, finding.evidence) for number, claim, finding in findings]
    return pl.DataFrame(rows, ["hypothesis", "claim", "verdict", "evidence"], orient="row")
