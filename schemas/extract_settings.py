"""The [extracts] part of firmcast.toml: how files are read."""

from schemas.section import Section


class ExtractSettings(Section):
    """How files are read."""
