"""Corpora: their files and formats, and finding and sampling the uses of words in them. `search.py` runs it all."""
