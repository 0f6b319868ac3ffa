"""Speed, measured beside the peers. Run with `make bench` or `python -m benchmarks [job ...]`."""
