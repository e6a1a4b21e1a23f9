"""The senses of every content word of running text."""
