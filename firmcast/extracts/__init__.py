"""Reading the files that analysts bring."""
