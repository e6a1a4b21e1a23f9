"""The functions that answer one question, and write no index."""
