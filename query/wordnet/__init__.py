"""What an index knows of a wordnet, so that scoring works without one."""
