"""Long measurements. docs/benchmarks.md has the command and the results."""
