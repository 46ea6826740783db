"""Deciding which of a folder's files have to be read."""

import json
from dataclasses import dataclass
from typing import Any, Self

from firmcast.extracts.folder import Options, SourceFile, has_own_settings, options_for
from schemas.extract_settings import ExtractSettings


@dataclass(frozen=True)
class Load:
    """A file that the warehouse has seen."""

    load_id: int
    file: str
    sha256: str
    kind: str
    options: Options
    from_name: dict[str, Any]
    withdrawn: bool
    last_excluded: int | None

    @classmethod
    def from_stored(cls, row: dict[str, Any]) -> Self:
        return cls(
            **{name: row[name] for name in ("load_id", "file", "sha256", "kind", "last_excluded")},
            options=Options.model_validate_json(row["options"]),
            from_name=json.loads(row["from_name"]),
            withdrawn=row["withdrawn_at"] is not None,
        )


@dataclass(frozen=True)
class Step:
    """A file, the load that it is if any, and whether it has to be read."""

    file: SourceFile
    # The name under which its settings are looked up, and under which it is stored.
    settings_name: str
    options: Options
    load: Load | None = None
    read: bool = True
    is_copy: bool = False


def plan_steps(files: list[SourceFile], known: list[Load], settings: ExtractSettings) -> list[Step]:
    by_content: dict[str, list[Load]] = {}
    for load in known:
        by_content.setdefault(load.sha256, []).append(load)
    loads = {
        file: next(
            (x for x in by_content.get(file.sha256, ()) if file.is_content(x.sha256, x.from_name)), None
        )
        for file in files
    }
    # Of several copies, the one that was loaded speaks for the load, and else the last.
    speakers = {load.load_id: file for file, load in loads.items() if load}
    speakers |= {load.load_id: file for file, load in loads.items() if load and load.file == file.name}
    steps = []
    for file, found in loads.items():
        if found is None:
            steps.append(Step(file, file.name, options_for(file.name, settings)))
            continue
        # A renamed file must not lose the unit that was declared under its old name.
        name = file.name if has_own_settings(file.name, settings) else found.file
        options, is_copy = options_for(name, settings), speakers[found.load_id] != file
        read = options != found.options and not (found.withdrawn or is_copy)
        steps.append(Step(file, name, options, found, read, is_copy))
    return steps
