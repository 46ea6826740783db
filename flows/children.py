"""Child processes that end with their parent, even if it is killed."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable
from typing import Any


def start_child(module: str, *arguments: str, **options: Any) -> subprocess.Popen[bytes]:
    """Start a module that calls `end_with_parent`."""
    return subprocess.Popen(
        # -P keeps the current folder off the path, where a user's own `tasks` or `flows` would hide ours.
        [sys.executable, "-P", "-m", module, *arguments],
        stdin=subprocess.PIPE,
        # Ctrl-C must reach the parent alone: a run needs its server to record how it ended.
        start_new_session=True,
        **options,
    )


def end_with_parent(tidy: Callable[[], None]) -> None:
    """The parent holds the other end of standard input, which closes when it asks for the end, or dies."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        tidy()
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
