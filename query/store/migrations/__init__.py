"""Older formats: a frozen reader for each, and the steps from them to today's."""
