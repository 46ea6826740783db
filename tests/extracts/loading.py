"""A folder of extracts with its warehouse, as the tests of loading use them."""

import duckdb
import openpyxl
import pytest

from firmcast.extracts.folder import SourceFile, options_for
from firmcast.extracts.reading import read_extract
from schemas.errors import UserError
from tasks.load import load_extracts
from tasks.settings import resolve_settings


class Folder:
    def __init__(self, root, extracts=None):
        self.path = extracts or root / "extracts"
        self.warehouse = root / "firms.duckdb"
        self.path.mkdir(parents=True, exist_ok=True)

    def write(self, name, content):
        """Text or bytes as they are; for a workbook, a list of rows, or such lists by sheet."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
            return self
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in (content if isinstance(content, dict) else {"report": content}).items():
            sheet = book.create_sheet(title)
            for row in rows:
                sheet.append(row)
        book.save(path)
        return self

    def settings(self, text):
        return self.write("firmcast.toml", text)

    def load(self):
        return load_extracts.fn(
            self.path, self.warehouse, resolve_settings(self.path, self.warehouse).extracts
        )

    def sql(self, query):
        with duckdb.connect(self.warehouse, read_only=True) as db:
            return db.execute(query).fetchall()

    def read(self, name):
        """One file as the loader reads it, without a warehouse."""
        settings = resolve_settings(self.path, self.warehouse).extracts
        return read_extract(SourceFile(self.path / name, name, ""), options_for(name, settings))

    def stored(self, name, table):
        return {stored.name: rows for stored, rows in self.read(name).content().items()}.get(table)

    def rejected(self, name):
        rows = self.stored(name, "rejected_rows")
        return [] if rows is None else rows.select("row", "reason").rows()

    def refusal(self):
        """The message of a load that must be refused and change nothing."""
        before = self.warehouse.read_bytes() if self.warehouse.exists() else None
        with pytest.raises(UserError) as refused:
            self.load()
        assert (self.warehouse.read_bytes() if self.warehouse.exists() else None) == before
        return str(refused.value)


def statements(firms, years, times=1, **columns):
    """A plain file in which each firm's amounts are distinct and grow slowly."""
    rows = [",".join(["firm_id", "year", "revenue", "total_assets", *columns])]
    for number, firm in enumerate(firms, start=1):
        for year in years:
            amounts = [f"{number * (year - 1900) * size * times:f}" for size in (7000, 5000)]
            rows.append(",".join([firm, str(year), *amounts, *map(str, columns.values())]))
    return "\n".join(rows) + "\n"
