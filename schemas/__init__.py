"""Each column and each setting, defined once."""
