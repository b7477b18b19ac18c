"""Every figure in docs/ comes from `python -m benchmarks`."""
