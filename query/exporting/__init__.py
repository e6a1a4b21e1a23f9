"""Results as files and printed tables."""
