"""One command that gives the figures of docs/benchmarks.md and docs/scale.md."""
