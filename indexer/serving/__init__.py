"""Scoring from models that stay in memory, with the methods of the index and no disk."""
