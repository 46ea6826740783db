"""`python -m flows` is the `firmcast` command."""

import sys

from flows.cli import main

if __name__ == "__main__":
    sys.exit(main())
