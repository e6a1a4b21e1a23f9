"""Older formats: a frozen reader for each, and one module for each step to the next."""
