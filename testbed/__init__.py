"""Real servers and worker processes, for the tests and the benchmarks."""
