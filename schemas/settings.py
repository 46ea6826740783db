"""The settings model: everything that firmcast.toml, flags and flow parameters can set."""

import tomllib
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, ValidationError

from schemas.errors import UserError
from schemas.extract_settings import ExtractSettings
from schemas.section import Section
from schemas.statements import YEARS

SETTINGS_FILE = "firmcast.toml"

Target = Literal["roa", "roe", "failure"]


class SampleSettings(Section):
    """Which firms are trained on and forecast. Each filter looks at the origin year only."""

    min_revenue: float | None = Field(None, description="Leave out firms with less revenue than this.")
    industries: tuple[str, ...] = Field(
        (), description="Keep only these industries: whole labels, or the beginnings of codes."
    )
    roe_max_leverage: float = Field(
        80, gt=0, description="Forecast ROE only where liabilities are at most this per cent of assets."
    )


class FeatureSettings(Section):
    """How variables are built."""

    inflation: Literal["russia"] | dict[int, Annotated[float, Field(gt=-100)]] | None = Field(
        None, description='Deflates size: "russia", or per cent by year, as in { 2024 = 9.5, 2025 = 5.6 }.'
    )


class ModelSettings(Section):
    """How methods are trained. These are the only settings that a method sees."""

    seed: int = Field(0, ge=0, lt=2**31 - 1000, description="Seeds every random choice.")
    tune: bool = Field(False, description="Run the papers' searches instead of using their final values.")
    lstm_lookback: int = Field(1, ge=1, le=10, description="Years of history that the high-tech LSTM reads.")
    brokers: tuple[str, ...] = Field((), description="The brokers whose calls `expert` counts; all if empty.")


class ComputeSettings(Section):
    """Where the folds run. None of these changes a number."""

    workers: int | None = Field(
        None, ge=1, description="Processes that fit folds; by default one per core, as memory allows."
    )
    dask_scheduler: str | None = Field(
        None, description="Fit folds on this Dask cluster, such as tcp://scheduler:8786."
    )
    cache_gb: float = Field(2, ge=0, description="The most that finished folds take on disk; 0 turns it off.")
    wait_minutes: float = Field(
        60, ge=0, description="How long to wait for another program that has the warehouse open for writing."
    )


class Settings(Section):
    """The top of firmcast.toml."""

    label: str | None = Field(None, description="What this data is; shown on each summary and page.")
    targets: tuple[Target, ...] = Field(get_args(Target), min_length=1, description="What to forecast.")
    methods: tuple[str, ...] = Field(
        (), description="The methods to run; all if empty. The first named for a job is published."
    )
    backtest_years: int = Field(3, ge=0, le=30, description="How many past years each method is scored on.")
    as_of: int | None = Field(
        None, ge=YEARS[0], le=YEARS[1], description="Use no data after this year. The run is a draft."
    )
    sales_growth: tuple[Annotated[float, Field(gt=-100, le=1000)], ...] = Field(
        (-20, -10, 0, 10, 20), max_length=25, description="The scenarios' changes in sales, in per cent."
    )
    extracts: ExtractSettings = Field(default_factory=ExtractSettings)
    sample: SampleSettings = Field(default_factory=SampleSettings)
    features: FeatureSettings = Field(default_factory=FeatureSettings)
    models: ModelSettings = Field(default_factory=ModelSettings)
    compute: ComputeSettings = Field(default_factory=ComputeSettings)


def check_settings(values: dict[str, Any], source: str) -> Settings:
    """The settings that `values` give, or an error that names `source` and each wrong key."""
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            where = ".".join(part for part in problem["loc"] if isinstance(part, str))
            message = problem["msg"].removeprefix("Value error, ")
            found = "" if isinstance(problem["input"], dict) else f" (found {problem['input']!r})"
            problems.append(f"{where}: {message}{found}" if where else message)
        raise UserError(f"{source}: " + "\n".join(problems)) from None


def parse_settings(content: bytes, source: str) -> dict[str, Any]:
    """The checked values of a settings file."""
    try:
        values = tomllib.loads(content.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{source}: this file is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{source}: {error}. Mend that line; text values need straight quotes.") from None
    check_settings(values, source)
    return values


def overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    """`base` with the values of `top` laid over it, section by section. None means "not given"."""
    merged = dict(base)
    for key, value in top.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merged[key] = base[key] | value
        elif value is not None:
            merged[key] = value
    return merged
