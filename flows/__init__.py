"""Prefect flows and the command line: the only entry points."""
