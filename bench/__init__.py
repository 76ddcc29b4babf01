"""The benchmarks behind `./dev bench`. bench/README.md gives the method."""
