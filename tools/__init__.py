"""Benchmarks and corpus generation. Run each as `python -m tools.NAME`."""
