"""From the warehouse to the science's panel."""

from pathlib import Path

from firmcast.panel import Panel
from warehouse.connection import reading
from warehouse.panel import read_inputs


def read_panel(warehouse: Path) -> Panel:
    with reading(warehouse) as db:
        return Panel(**read_inputs(db))
