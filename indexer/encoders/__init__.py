"""Transformers that turn marked texts into vectors. Only this package imports torch."""
