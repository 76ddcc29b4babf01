"""The built-in adapters. Each is a file that a user could have written."""
