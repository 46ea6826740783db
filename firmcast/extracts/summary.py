"""What a load did, in words that a person can act on."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

type Status = Literal["loaded", "read again", "unchanged", "withdrawn", "copy"]

# Beyond this many, the full form counts files instead of listing them.
FILES_LISTED = 40


@dataclass
class FileReport:
    name: str
    status: Status
    load_id: int | None = None
    kind: str = ""
    rows: int = 0
    rejected: int = 0
    restated: int = 0
    excluded: int = 0
    unknown_columns: list[str] = field(default_factory=list)

    @property
    def was_read(self) -> bool:
        return self.status in ("loaded", "read again")

    def lines(self) -> list[str]:
        if self.status == "copy":
            return [f"  {self.name}: the same content as another file, so not loaded twice"]
        counts = _counts(self.rows, self.rejected, self.restated, self.excluded)
        state = "" if self.status == "loaded" else f", {self.status}"
        unknown = [f"    unknown columns, ignored: {some_of(self.unknown_columns, 12)}"]
        return [
            f"  {self.name} (load {self.load_id}{state}): {self.kind}, {counts}",
            *unknown * bool(self.unknown_columns),
        ]


@dataclass
class RejectReason:
    reason: str
    count: int
    # Each has the file, sheet, row and value of one reject.
    examples: list[dict[str, Any]]

    def lines(self) -> list[str]:
        shown = [
            f"    {example['file']}"
            + (f', sheet "{example["sheet"]}"' if example["sheet"] else "")
            + f", row {example['row']}"
            + (f": {example['value'][:60]}" if example["value"] else "")
            for example in self.examples
        ]
        return [f"  {self.count:,} x {self.reason}", *shown]


@dataclass
class LoadSummary:
    """The counts cover every file in the folder, so a second load still shows its rejects."""

    files: list[FileReport] = field(default_factory=list)
    unrecognised: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    rejects: list[RejectReason] = field(default_factory=list)
    matching: list[str] = field(default_factory=list)
    support: list[str] = field(default_factory=list)

    @property
    def rejected(self) -> int:
        return sum(reason.count for reason in self.rejects)

    def lines(self, brief: bool = False) -> list[str]:
        """Plain text. The brief form leaves out detail, but no warning and no file that was not read."""
        lines = [self._headline()]
        if not brief:
            lines += self._file_lines()
        if self.rejects:
            reasons = some_of([f"{r.count:,} x {r.reason.split(':')[0]}" for r in self.rejects], 3, "; ")
            lines.append(
                f"Rejected {counted(self.rejected, 'row')} (see the view rejects):" + f" {reasons}" * brief
            )
            lines += [] if brief else [line for reason in self.rejects for line in reason.lines()]
        lines += [] if brief else self.matching
        if brief and len(self.unrecognised) > 3:
            names = "; ".join(line.split(": ")[0] for line in self.unrecognised)
            lines.append(f"Not recognised (`firmcast load` says why): {names}")
        else:
            lines += [f"Not recognised: {line}" for line in self.unrecognised]
        lines += [f"Warning: {line}" for line in self.warnings]
        lines += [] if brief else self.support
        return list(map(printable, lines))

    def _headline(self) -> str:
        read = [file for file in self.files if file.was_read]
        statuses = Counter(file.status for file in self.files)
        rest = [f"{counted(statuses[s], 'file')} {s}" for s in ("unchanged", "withdrawn") if statuses[s]]
        if not read:
            return f"Nothing new to load: {', '.join(rest)}."
        totals = (
            sum(getattr(file, n) for file in read) for n in ("rows", "rejected", "restated", "excluded")
        )
        again = f" ({statuses['read again']} again, under changed settings)" * bool(statuses["read again"])
        return f"Loaded {counted(len(read), 'file')}{again}: {'; '.join([_counts(*totals), *rest])}."

    def _file_lines(self) -> list[str]:
        listed = self.files
        if len(listed) > FILES_LISTED:
            listed = sorted(listed, key=lambda file: (not file.was_read, -file.rows))[:FILES_LISTED]
        more = [f"  and {len(self.files) - len(listed):,} more (see the view loads)"]
        return [line for file in listed for line in file.lines()] + more * (len(listed) < len(self.files))


def describe_matching(counts: dict[str, Any], kinds: Sequence[str]) -> list[str]:
    """How many firms the warehouse's traffic and ratings reach."""
    firms = counted(counts["firms"], "firm")
    lines = [f"{kind.capitalize()}: matched to {counts[f'with_{kind}']:,} of {firms}." for kind in kinds]
    if sites := counts["sites"]:
        lines.append(f"No firm has {counted(len(sites), 'site')} with traffic: {some_of(sites, 20)}")
    return lines


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some_of(items: Sequence[str], most: int, separator: str = ", ") -> str:
    return separator.join(items[:most]) + (f" and {len(items) - most:,} more" if len(items) > most else "")


def printable(text: str) -> str:
    """The text without control characters, with which a cell could break a line or restyle a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e]", " ", text)


def _counts(rows: int, rejected: int, restated: int, excluded: int) -> str:
    parts = [counted(rows, "row"), f"{rejected:,} rejected"]
    parts += [f"{excluded:,} excluded by the settings"] * bool(excluded)
    return ", ".join(parts + [f"{counted(restated, 'earlier value')} restated"] * bool(restated))
