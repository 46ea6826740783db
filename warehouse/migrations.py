"""Steps from each warehouse format to the next.

New tables, columns and views need no step: `layout` adds them. Any change to what is already stored
raises `FORMAT_VERSION` and adds the step from the old version here, with a test on a file of that version.
"""

from collections.abc import Callable

from warehouse.connection import Connection

STEPS: dict[int, Callable[[Connection], None]] = {}
