"""Prefect flows and the command line: the only entry points."""

import os

# Prefect's telemetry is on by default, and starts when Prefect is imported.
os.environ |= {"DO_NOT_TRACK": "1", "PREFECT_SERVER_ANALYTICS_ENABLED": "false"}
