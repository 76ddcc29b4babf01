"""Checks of the reference against NumPy and mpmath, through reference_probe."""
