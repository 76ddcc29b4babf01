"""Describes the calls that a user has written, for a search around them."""
