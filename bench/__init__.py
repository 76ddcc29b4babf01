"""The benchmarks behind `./dev bench`. docs/benchmarks.md gives the method."""
