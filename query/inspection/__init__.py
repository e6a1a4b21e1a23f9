"""Answers to questions about a built index. Nothing here writes to it."""
