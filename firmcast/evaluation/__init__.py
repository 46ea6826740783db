"""Folds, backtests and their scores."""
