"""`blend`: our own forecast of the median, with intervals, a loss probability, drivers and scenarios."""
