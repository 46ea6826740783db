"""Finding the files in an extracts folder, and the settings that apply to each."""

import hashlib
import os
import re
import unicodedata
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath
from typing import Any, NoReturn

from firmcast.extracts.limits import check_limit
from firmcast.extracts.sites import site_of
from schemas.errors import UserError
from schemas.extract_settings import ExtractSettings, FileSettings, Notation, RatingScale

WORKBOOKS = (".xlsx", ".xls", ".ods")
TABLES = (".csv", ".tsv", ".parquet", *WORKBOOKS)
# Files that probably hold data, so that passing over them in silence would mislead.
UNREAD = {
    **dict.fromkeys(
        (".zip", ".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst"),
        "archives are not read. Unpack it into the folder.",
    ),
    ".txt": ".txt files are not read. If it holds a table, rename it to .csv.",
    **dict.fromkeys((".xlsm", ".xlsb"), "this kind of workbook is not read. Save it as .xlsx."),
}


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str
    sha256: str

    def name_gives(self) -> dict[str, Any]:
        """What the path says, for the layouts whose files do not hold their own site, firm or year."""
        label = PurePosixPath(self.name).stem.split("_")[0].strip()
        years = re.findall(r"(?<=/)year=([0-9]{4})/", self.path.absolute().as_posix())
        return {
            "website": site_of(label),
            "firm_id": unicodedata.normalize("NFC", label) or None,
            "year": years[-1] if years else None,
        }

    def is_content(self, sha256: str, from_name: dict[str, Any]) -> bool:
        """Whether this file says the same as one that was read: two sites' files can have the same bytes."""
        return self.sha256 == sha256 and from_name.items() <= self.name_gives().items()


class Options(FileSettings):
    """All that decides what a file's bytes load as. A file is read again when these change."""

    folder: Notation = Notation.model_validate({})
    columns: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    scale: RatingScale | None = None
    industries: tuple[str, ...] = ()
    min_revenue: float | None = None

    @property
    def restricted(self) -> bool:
        return bool(self.industries) or self.min_revenue is not None


def options_for(name: str, settings: ExtractSettings) -> Options:
    """Where several patterns match the name, the last one wins."""
    own: dict[str, Any] = {}
    for declared in _matching(name, settings.files):
        own |= declared.model_dump(exclude_none=True)
    return Options(
        **own,
        folder=Notation(**settings.model_dump(include=set(Notation.model_fields))),
        columns=settings.columns,
        scale=next(reversed(_matching(name, settings.rating_scales)), None),
        industries=settings.industries,
        min_revenue=settings.min_revenue,
    )


def has_own_settings(name: str, settings: ExtractSettings) -> bool:
    return bool(_matching(name, settings.files) or _matching(name, settings.rating_scales))


def matches(name: str, pattern: str) -> bool:
    """A pattern fits a file's whole path under the folder or its last part, whatever the case."""
    path, wanted = (unicodedata.normalize("NFC", text).casefold() for text in (name, pattern))
    return any(part == wanted or fnmatchcase(part, wanted) for part in (path, path.rpartition("/")[2]))


def _matching[T](name: str, by_pattern: dict[str, T]) -> list[T]:
    return [value for pattern, value in by_pattern.items() if matches(name, pattern)]


def how_to_set(name: str, *choices: str) -> str:
    """The end of a message that tells where a file's own setting goes."""
    quoted = name.replace("\\", "\\\\").replace('"', '\\"')
    return f'add {" or ".join(choices)} under [extracts.files."{quoted}"] in firmcast.toml'


def find_files(folder: Path) -> tuple[list[SourceFile], list[str]]:
    """The folder's tables in the order in which they load, and a line on each file that is not read."""
    if not folder.is_dir():
        found = "is a file" if folder.exists() else "does not exist"
        raise UserError(f"{folder} {found}. Give the folder that holds the extracts.")
    tables, unread = [], []
    try:
        for name, path in sorted(_walk(folder)):
            suffix = path.suffix.lower()
            if suffix in UNREAD and path.stem.lower() != "readme":
                unread.append(f"{name}: {UNREAD[suffix]}")
            elif suffix in TABLES:
                check_limit(name, "bytes", path.stat().st_size)
                tables.append(SourceFile(path, name, _sha256(path)))
    except OSError as error:
        raise UserError(
            f"{error.filename}: this cannot be read ({error.strerror}). Make it readable, or move it out "
            "of the folder."
        ) from None
    return tables, unread


def _sha256(path: Path) -> str:
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _walk(folder: Path) -> list[tuple[str, Path]]:
    def fail(error: OSError) -> NoReturn:
        raise error

    found, seen = [], set()
    for parent, folders, files in os.walk(folder, onerror=fail, followlinks=True):
        real = Path(parent).resolve()
        folders[:] = [] if real in seen else sorted(f for f in folders if not f.startswith((".", "~$")))
        for file in () if real in seen else files:
            path = Path(parent, file)
            # A pipe would never end, while a broken link is an error worth showing.
            if not file.startswith((".", "~$")) and (path.is_file() or not path.exists()):
                # Archives made on Windows unpack to names that are not UTF-8.
                name = os.fsencode(path.relative_to(folder).as_posix()).decode(errors="backslashreplace")
                found.append((name, path))
        seen.add(real)
    return found
