"""Finding the settings for one command."""

from pathlib import Path
from typing import Any

from schemas.errors import UserError
from schemas.settings import SETTINGS_FILE, Settings, check_settings, overlay, parse_settings
from warehouse.atomic import turn
from warehouse.connection import is_warehouse, reading
from warehouse.loads import last_settings


def resolve_settings(
    extracts: Path | None, warehouse: Path, config: Path | None = None, **overrides: Any
) -> Settings:
    """The folder's settings or else the last that the warehouse saw, under `config`, under `overrides`."""
    if extracts and not extracts.is_dir():
        found = "this is a file" if extracts.exists() else "there is no such folder"
        raise UserError(f"{extracts}: {found}. Give the folder that holds the statements.")
    given = overlay(_read(config) if config else {}, overrides)
    flags = check_settings(given, "The options given")
    if extracts and (extracts / SETTINGS_FILE).exists():
        base = _read(extracts / SETTINGS_FILE)
    else:
        base = _remembered(warehouse, flags.compute.wait_minutes)
    return check_settings(overlay(base, given), "The options given")


def run_settings(extracts: Path, warehouse: Path, config: Path | None = None, **overrides: Any) -> Settings:
    """The settings for a retrain, with its methods' names checked."""
    settings = resolve_settings(extracts, warehouse, config, **overrides)
    from firmcast.selection import choose_methods  # Other mistakes need not wait for this import.

    choose_methods(settings)
    return settings


def _read(file: Path) -> dict[str, Any]:
    try:
        return parse_settings(file.read_bytes(), str(file))
    except OSError as error:
        raise UserError(f"{file}: the settings cannot be read ({error.strerror}). Check the path.") from None


def _remembered(warehouse: Path, wait_minutes: float) -> dict[str, Any]:
    if not warehouse.exists():
        return {}
    with turn(warehouse, wait_minutes):
        if not is_warehouse(warehouse):
            return {}
        with reading(warehouse) as db:
            text = last_settings(db) or ""
    values = parse_settings(text.encode(), f"The {SETTINGS_FILE} that {warehouse} last saw")
    # That part described the files of the folder that it came with.
    values.pop("extracts", None)
    return values
