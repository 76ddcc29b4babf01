"""Writes code that shows a bug without tensorsift."""
