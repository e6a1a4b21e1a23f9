"""Everything that reads users' files, WordNet or models."""

from ctxsim.indexer.api import build

__all__ = ["build"]
