"""Rows as text, and the files that a user asks for."""
