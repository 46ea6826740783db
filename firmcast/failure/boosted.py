"""`boosted`: ours. Probabilities of failure at its true rate, from the profitability forecast's variables.

Failure is rare, but it is made of steps that are common. So this learns the steps (a loss next year, a
loss the year after, bankruptcy without two losses first) and adds up the paths that lead to failure.
Every firm and year teaches it something, and a longer horizon can only add paths.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
from polars import col

from firmcast.failure.learner import Inputs, Learner, learn
from firmcast.failure.logistic import sigmoid
from firmcast.failure.scoring import Scorer
from firmcast.features.normal_scores import NormalScores
from firmcast.methods.drivers import main_drivers
from firmcast.methods.protocol import Training, Unsupported
from schemas.failure import HORIZONS
from schemas.features import RICH

VARIABLES = ("roa", *RICH, "sell_share")
EXPLAINED_HORIZON = 2
# How many of the firm's usual swings in ROA lie between each of these and a loss.
CUSHIONS = ("roa_capped", "roa_mean", "operating_profit_share")
PENALTY = 60.0
# The logit starts from the yardstick, so with few events it falls back on ROA, and not on a constant.
ROA_PRIOR = -1.0
# Whether a new loss repeats is hard to tell ahead, so its log-odds go this far towards the common rate.
REPEAT_SHRINKAGE = 0.5

# Log-odds of `loss` next year, of a `repeat` after a new loss, of a `later_loss` after a profit, and of
# `bankrupt_h`.
type Margins = dict[str, np.ndarray]


def failure_probabilities(margins: Margins, made_loss: np.ndarray, horizon: int) -> list[np.ndarray]:
    """For horizons 1 to `horizon`. `made_loss` says whether the origin year was a loss."""
    chance = {name: sigmoid(margin) for name, margin in margins.items()}
    by_losses = [np.where(made_loss, chance["loss"], 0)]
    if horizon >= 2:
        by_losses.append(np.where(made_loss, chance["loss"], chance["loss"] * chance["repeat"]))
    if horizon >= 3:
        by_losses.append(by_losses[1] + (1 - chance["loss"]) * chance["later_loss"] * chance["repeat"])
    bankrupt = np.maximum.accumulate([chance[f"bankrupt_{h}"] for h in HORIZONS[:horizon]])
    # Rounding in the last bit must not make a probability fall, or pass 1.
    return list(np.maximum.accumulate(bankrupt + (1 - bankrupt) * np.array(by_losses)).clip(0, 1))


def _columns(variables: tuple[str, ...]) -> list[tuple[str, pl.Expr]]:
    """Each input, with the variable under whose name `drivers` reports it."""
    columns = [("roa_capped", col("roa") < 0), *((name, col(name)) for name in variables if name != "roa")]
    if "roa_spread" in variables:
        swing = col("roa_spread").fill_null(col("industry_spread")) + 0.3
        columns += [(name, col(name) / swing) for name in CUSHIONS if name in variables]
    return columns


def _matrix(rows: pl.DataFrame, variables: tuple[str, ...]) -> np.ndarray:
    values = (value.cast(pl.Float32).alias(str(i)) for i, (_, value) in enumerate(_columns(variables)))
    return rows.select(values).to_numpy(order="c")


def _inputs(matrix: np.ndarray, scores: NormalScores) -> Inputs:
    return Inputs(matrix, scores.transform(matrix), scores.sources)


@dataclass(frozen=True)
class Boosted(Scorer):
    variables: tuple[str, ...]
    scores: NormalScores
    # loss, second_year (whose last variable is a loss in the first) and bankrupt_h.
    learners: dict[str, Learner]
    repeat_margin: float
    # The training rows' failure rate at each horizon. Flagging above it gives the best balanced accuracy.
    rates: list[float]
    # One row: the median of each input. Drivers explain how a firm differs from this one.
    typical: np.ndarray

    def _margins(self, inputs: Inputs) -> Margins:
        margins = {name: each.margin(inputs) for name, each in self.learners.items() if name != "second_year"}
        if second := self.learners.get("second_year"):
            margins["later_loss"] = second.margin(inputs.beside(0))
            own = (1 - REPEAT_SHRINKAGE) * second.margin(inputs.beside(1))
            margins["repeat"] = own + REPEAT_SHRINKAGE * self.repeat_margin
        return margins

    def details(self, rows: pl.DataFrame) -> pl.DataFrame:
        """forecast_h and flagged_h for each horizon; `forecast` is that of the longest."""
        inputs = _inputs(_matrix(rows, self.variables), self.scores)
        made = failure_probabilities(self._margins(inputs), inputs.raw[:, 0] > 0, len(self.rates))
        columns = {"forecast": made[-1]}
        for horizon, probability, rate in zip(HORIZONS, made, self.rates, strict=False):
            columns |= {f"forecast_{horizon}": probability, f"flagged_{horizon}": probability > rate}
        return pl.DataFrame(columns)

    def drivers(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Parts that add up to a firm's log-odds of failure minus the typical firm's.

        The steps go from the typical firm's odds to this one's in turn, and each step's effect is shared
        among the variables as their parts in that step are.
        """
        horizon = min(EXPLAINED_HORIZON, len(self.rates))
        inputs, typical = (
            _inputs(_matrix(rows, self.variables), self.scores),
            _inputs(self.typical, self.scores),
        )
        own, made_loss = self._margins(inputs), inputs.raw[:, 0] > 0
        margins = {name: np.repeat(margin, rows.height) for name, margin in self._margins(typical).items()}

        def log_odds(made_loss: np.ndarray) -> np.ndarray:
            probability = failure_probabilities(margins, made_loss, horizon)[-1].clip(1e-15, 1 - 1e-15)
            return np.log(probability / (1 - probability))

        start = log_odds(typical.raw[:, 0] > 0)
        parts = np.zeros(inputs.raw.shape, dtype=np.float32)
        parts[:, 0] = log_odds(made_loss) - start
        for step in [name for name in own if name not in ("later_loss", "bankrupt_3")]:
            before, moved = log_odds(made_loss), own[step] - margins[step]
            margins[step] = own[step]
            slope = np.divide(log_odds(made_loss) - before, moved, np.zeros(rows.height), where=moved != 0)
            parts += slope[:, None] * (self._parts(step, inputs) - self._parts(step, typical))
        names = [name for name, _ in _columns(self.variables)]
        extra = {"other": log_odds(made_loss) - start - parts.sum(axis=1, dtype=np.float64)}
        if "sell_share" in names:
            extra["Brokers' calls"] = parts[:, names.index("sell_share")]
            extra["other"] -= extra["Brokers' calls"]
        return main_drivers(rows["firm_id"], names, parts, extra)

    def _parts(self, step: str, inputs: Inputs) -> np.ndarray:
        if step == "repeat":
            return (1 - REPEAT_SHRINKAGE) * self.learners["second_year"].contributions(inputs.beside(1))[
                :, :-1
            ]
        return self.learners[step].contributions(inputs)


def fit(training: Training) -> Boosted:
    """`outcome` is a struct of what followed each row; the horizons are those that it has fields for."""
    variables, seed = training.variables, training.settings.seed
    if "roa_capped" not in variables:
        raise Unsupported("every training row has the same ROA")
    followed = training.rows["outcome"].struct.unnest().cast(pl.Float64)
    horizons = [h for h in HORIZONS if f"failed_{h}" in followed.columns]
    matrix = _matrix(training.rows, variables)
    scores = NormalScores.fit(matrix)
    inputs = _inputs(matrix, scores)
    penalty, prior = np.full(len(scores.sources), PENALTY), np.zeros(len(scores.sources))
    prior[[name for name, _ in _columns(variables)].index("roa_capped", 1)] = ROA_PRIOR

    first, second = followed["loss_1"].to_numpy(), followed["loss_2"].to_numpy()
    events = {"loss": first} | {f"bankrupt_{h}": followed[f"only_bankrupt_{h}"].to_numpy() for h in horizons}
    learners = {name: learn(inputs, event, penalty, prior, seed) for name, event in events.items()}
    if len(horizons) > 1:
        event = np.where(np.isnan(first), np.nan, second)
        learners["second_year"] = learn(inputs.beside(first), event, np.r_[penalty, 1], np.r_[prior, 0], seed)
    after_new_loss = second[(matrix[:, 0] == 0) & (first == 1)]
    repeat_margin = np.log(((after_new_loss == 1).sum() + 1) / ((after_new_loss == 0).sum() + 1))
    rates = followed.select(col(f"failed_{h}").sum() / col(f"failed_{h}").count() for h in horizons).row(0)
    typical = pl.DataFrame(matrix, orient="row").fill_nan(None).median().to_numpy()
    return Boosted(variables, scores, learners, repeat_margin, list(rates), typical.astype(np.float32))
