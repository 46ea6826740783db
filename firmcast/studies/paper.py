"""A profitability paper as a table of settings, and the rows on which it is redone."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from firmcast.evaluation.fitting import YARDSTICK
from firmcast.evaluation.folds import MIN_TRAINING_ROWS, Basis, Fold, make_examples
from firmcast.features.fitted import DERIVED, PRODUCTS
from firmcast.methods.protocol import Method
from schemas.errors import UserError
from schemas.section import nearest
from schemas.settings import Settings

REGRESSION = "random_effects"


@dataclass(frozen=True)
class Case:
    """One target, tested on one year."""

    # Its rows are only those that can be scored.
    fold: Fold
    # firm_id, year (the origin) and the next year's true value, for the training rows too.
    actuals: pl.DataFrame

    @property
    def target(self) -> str:
        return self.fold.target

    def named(self, variant: str) -> Case:
        return replace(self, fold=replace(self.fold, label=f"{self.fold.label} {variant}"))

    def has(self, variable: str) -> bool:
        """Whether the variable, or all that it is made from, varies in the training rows."""
        sources = (PRODUCTS | {"cluster": ("growth",), "firm_effect": ()}).get(variable, (variable,))
        return all(self.fold.training[name].min() != self.fold.training[name].max() for name in sources)


@dataclass(frozen=True)
class Paper:
    name: str
    basis: Basis
    targets: tuple[str, ...]
    # Its Table 2: each model's variables. Every model adds to the one before.
    models: dict[int, tuple[str, ...]]
    methods: dict[str, Method]

    def chosen(self, settings: Settings) -> list[str]:
        """The methods that the settings name, with their members; by default all."""
        # The yardstick is always shown, so it may be named beside the others.
        named = [name for name in settings.methods if name != YARDSTICK] or settings.methods
        for name in named:
            if name not in self.methods:
                choices = nearest(name, list(self.methods))
                raise UserError(f'"{name}" is not a method of the {self.name} study. {choices}')
        wanted = {each for name in named for each in (name, *self.methods[name].members)}
        return [name for name in self.methods if name in wanted or not named]

    def method(self, name: str, model: int) -> Method:
        """The method, reading that model's variables alone."""
        method = self.methods[name]
        if method.members:
            members = tuple(cell_name(member, model) for member in method.members)
            return replace(method, fit=partial(method.fit, members=members), members=members)  # type: ignore[call-arg]
        # A regression that must drop variables drops the later ones.
        read = sorted((v for v in self.models[model] if v not in DERIVED), key=lambda v: v != "last")
        fit = partial(method.fit, derived=self.derived(model))  # type: ignore[call-arg]
        return replace(method, fit=fit, variables=tuple(read))

    def derived(self, model: int) -> tuple[str, ...]:
        return tuple(name for name in self.models[model] if name in DERIVED)

    def cases(
        self, features: pl.DataFrame, targets: Iterable[str], year: int, settings: Settings
    ) -> list[Case]:
        """The targets that have enough outcomes before `year` to train on, and some in it to score."""
        cases = []
        for target in targets:
            examples = make_examples(features, target, settings.sample, self.basis)
            fold, actuals = examples.fold(year - 1), examples.actuals.with_columns(pl.col("year") - 1)
            rows = fold.rows.join(actuals, ["firm_id", "year"], how="semi", maintain_order="left")
            if fold.training.height >= MIN_TRAINING_ROWS and rows.height:
                cases.append(Case(replace(fold, rows=rows), actuals))
        return cases

    def required_cases(self, features: pl.DataFrame, year: int, settings: Settings) -> list[Case]:
        if cases := self.cases(features, self.targets, year, settings):
            return cases
        years = features.filter(pl.col("roa").is_not_null(), "in_sample")["year"].unique().sort()
        raise UserError(
            f"The {self.name} study needs firms that filed net profit and assets for both {year - 1} and "
            f"{year} to test on, and {MIN_TRAINING_ROWS} earlier pairs of consecutive years to train on. The "
            f"sample's years up to then are: {', '.join(map(str, years)) or 'none'}. Load more years or "
            "firms, widen the [sample] settings, or give a later --as-of."
        )


def cell_name(method: str, model: int) -> str:
    return f"{method} model {model}"
