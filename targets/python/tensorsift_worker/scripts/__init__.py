"""Turns the files that people hand in into snippets and cases."""
