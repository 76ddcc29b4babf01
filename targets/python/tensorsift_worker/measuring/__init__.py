"""Runs a snippet in the ways that the measured oracle asks for. Nothing here compares."""
