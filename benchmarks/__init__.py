"""Benchmarks. Run each alone, on an otherwise idle machine."""
