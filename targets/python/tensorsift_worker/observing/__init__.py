"""Runs snippets that ask for their Python values to be compared exactly."""
