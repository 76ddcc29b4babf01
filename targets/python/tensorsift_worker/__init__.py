"""Runs snippets on a Python framework for the verifier. Needs only NumPy."""
