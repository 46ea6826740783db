"""The base of every group of settings."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator


def nearest(word: str, known: list[str]) -> str:
    """A sentence that points from an unknown word to the known ones."""
    close = get_close_matches(word.lower(), known, n=1)
    return f'Did you mean "{close[0]}"?' if close else f"The choices are: {', '.join(known)}."


class Section(BaseModel):
    """Settings that cannot be changed once read, and that refuse a key they do not know."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f'"{key}" is not a setting. {nearest(key, list(cls.model_fields))}')
        return given
