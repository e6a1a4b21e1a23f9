"""The results' database as a whole: opening it, and the commands that change it without a model."""
