"""Product and peer side by side. Run `python -m benchmarks --help`."""
