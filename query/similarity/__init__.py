"""How alike the words of a pair are: methods, systems, and their scores against gold."""
