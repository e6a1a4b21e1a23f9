"""How much a word differs between groups of its uses, and what it gained and lost."""
