"""The three papers' experiments, redone on the user's firms."""
