"""Scoring and tagging typed texts with models that stay in memory: `load`, `compare`, `senses`, `tag`."""
