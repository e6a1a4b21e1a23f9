"""From stored vectors to similarities."""
