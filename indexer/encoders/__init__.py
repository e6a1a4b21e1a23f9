"""Transformers that turn marked texts into vectors, and the processes that they run in."""
