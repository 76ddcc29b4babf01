"""What holds for every test."""

import os

# The tests start Python thousands of times, and NumPy's idle threads would double the cost of that.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
