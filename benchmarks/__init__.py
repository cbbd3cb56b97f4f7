"""Benchmarks: the race against other libraries, and the suites that track fastsom over time."""
