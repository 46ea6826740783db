"""Seeded synthetic firms, for the demo, the tests and the benchmarks."""
