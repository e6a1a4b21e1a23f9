"""From vectors to similarities. Nothing here knows of the disk."""
