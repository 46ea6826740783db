"""A folder of extracts with its warehouse, as the tests of loading use them."""

import duckdb
import openpyxl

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
